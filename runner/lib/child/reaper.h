/* Init's work while the program runs: it reaps processes, and finally kills all that remain. With
 * the CLONE_NEWPID flag in sandbox/init_process.c, this is the pid layer. */
#pragma once

#include "lib/child/step.h"

setup_step reaper_prepare;

/* Returns when the program has ended or shared->stop_requested is set. */
setup_step reaper_wait_for_program;

/* Returns when init has no descendant left. */
void reaper_kill_all(const struct sandbox_config *config, struct shared_state *shared);
