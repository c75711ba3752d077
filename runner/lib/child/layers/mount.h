/* The mount layer: the root is a new tmpfs that contains only the scratch directories and the path
 * mappings. */
#pragma once

#include "lib/child/step.h"

/* For init. */
setup_step mount_create_root, mount_proc, mount_profile_mappings, mount_request_mappings,
    mount_detach_host;

/* For the launcher. */
setup_step mount_enter_root;
