/* The seccomp layer. The loaded filter is the profile's, with two changes:
 *
 * - A call that the profile kills notifies the supervisor instead, which reports the call's name
 *   and ends the run; see supervisor/notifications.c.
 * - A call that the profile allows must also pass the runner's own checks in seccomp.c.
 */
#pragma once

#include "lib/child/config.h"
#include "profile/profile.h"

/* Set in the number of every x32 system call. */
static constexpr uint32_t X32_SYSCALL_BIT = 0x40000000;

/* What the filter must deny because the program can write to host files. */
enum host_write_guard {
    GUARD_NONE,
    GUARD_SET_ID,
    GUARD_SET_ID_AND_SPECIAL_FILES, /* also symbolic links, FIFOs and sockets */
};

/* Sets config->seccomp_filter, whose instructions the caller frees, even on failure. Without the
 * seccomp layer the filter enforces only guard, and is empty for GUARD_NONE. An allocation above
 * host_memory_bytes notifies the supervisor. */
[[nodiscard]] bool seccomp_build_filter(struct sandbox_config *config,
                                        const struct stockade_profile *profile,
                                        enum host_write_guard guard, uint64_t host_memory_bytes,
                                        struct stockade_error *error);
