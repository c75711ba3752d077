/* The steps at which the supervisor, init and the launcher wait for each other. */
#pragma once

#include "lib/child/step.h"

void futex_store_and_wake(atomic_uint *word, unsigned value);

long wake_supervisor(const struct sandbox_config *config);

/* Init waits for an enum setup_stage. These fail with -ECANCELED if the run is being stopped. */
setup_step wait_for_identity, wait_for_slot, wait_for_profile, wait_for_request;

/* The launcher waits until init has finished the file system and set the limits. */
setup_step release_launcher, wait_for_release;

setup_step report_imminent_exec;
