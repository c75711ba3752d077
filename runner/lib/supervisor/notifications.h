/* Handles the notifications of the seccomp filter in layers/seccomp.h. */
#pragma once

#include "lib/sandbox/sandbox.h"

struct notifications {
    int listener_fd; /* -1 before the launcher has created it, and after the last process exits */
    int epoll_fd, duplicate_listener_fd; /* see notifications_attach */
    uint64_t next_id;
    bool has_next_id;
    bool is_exec_permitted;
    bool has_violation;
    struct stockade_violation violation;
    uint64_t max_denied_allocation_bytes;
};

static constexpr struct notifications NOTIFICATIONS_INIT = {
    .listener_fd = -1, .epoll_fd = -1, .duplicate_listener_fd = -1};

/* The program cannot start before this call, because its exec blocks on a notification. */
[[nodiscard]] bool notifications_attach(struct notifications *notifications, int listener_fd,
                                        struct stockade_error *error);

/* Handles one notification; listener_fd must have polled readable. */
[[nodiscard]] bool notifications_handle(struct notifications *notifications,
                                        struct sandbox *sandbox, struct stockade_error *error);

/* Detects a notification that was withdrawn unread. Every process must have exited. */
[[nodiscard]] bool notifications_finish(struct notifications *notifications,
                                        struct stockade_error *error);

void notifications_close(struct notifications *notifications);
