/* The user layer: a host uid that no other run has, no capabilities, and a user namespace in which
 * no further one can be created. lib/layers/user.c selects the ids. */
#pragma once

#include "lib/child/step.h"

/* For init. Does nothing with root, where the launcher joins an existing namespace. */
setup_step user_map_rootless_ids;

/* For the launcher. */
setup_step user_drop_privileges;

/* Sets max_user_namespaces to 0. The caller's user namespace must have no uid map yet. */
[[nodiscard]] long user_forbid_nested_namespaces(int proc_fd);
