/* The launcher's part of the cgroup layer. lib/layers/cgroup creates the groups and sets limits. */
#pragma once

#include "lib/child/step.h"

/* Does nothing on cgroup v2, where launcher_spawn.c creates the launcher inside its group. */
setup_step cgroup_join_v1;
