/* Steps that replace the process attributes which a child inherits from the caller. */
#pragma once

#include "lib/child/step.h"

/* For init. */
setup_step set_init_death_signal, set_cpu_affinity;

/* For the launcher. */
setup_step reset_oom_score, clear_coredump_filter, leave_session, set_launcher_death_signal,
    reset_signals, set_no_new_privileges;
