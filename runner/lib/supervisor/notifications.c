#include "lib/supervisor/notifications.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "common/arithmetic.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/macros.h"
#include "common/sys.h"

/* Since Linux 6.6, this flag wakes the other side on the current core. */
#define IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
static constexpr unsigned long FLAG_SYNC_WAKE_UP = 1;

enum epoll_entry { ENTRY_HANG_UP, ENTRY_INPUT };

/* A signal, or the exit of another thread, withdraws a notification. If it was unread, the listener
 * keeps no record of it. An epoll instance does, because its ready list keeps its order until read.
 *
 * The listener is registered twice: for input, and through a duplicate descriptor for the hang-up
 * alone, which occurs when the last process exits. The hang-up queues the duplicate first, because
 * it was registered last. ENTRY_INPUT therefore comes first only if a notification queued it. */
bool notifications_attach(struct notifications *notifications, int listener_fd,
                          struct stockade_error *error)
{
    struct epoll_event input = {.events = EPOLLIN | EPOLLET, .data.u32 = ENTRY_INPUT};
    struct epoll_event hang_up = {.events = EPOLLET, .data.u32 = ENTRY_HANG_UP};

    notifications->listener_fd = listener_fd;
    (void)ioctl(listener_fd, IOCTL_NOTIF_SET_FLAGS, FLAG_SYNC_WAKE_UP);
    return ((notifications->epoll_fd = epoll_create1(EPOLL_CLOEXEC)) >= 0 &&
            (notifications->duplicate_listener_fd = fcntl(listener_fd, F_DUPFD_CLOEXEC, 0)) >= 0 &&
            epoll_ctl(notifications->epoll_fd, EPOLL_CTL_ADD, listener_fd, &input) == 0 &&
            epoll_ctl(notifications->epoll_fd, EPOLL_CTL_ADD, notifications->duplicate_listener_fd,
                      &hang_up) == 0) ||
           error_set_errno(error, "cannot poll the seccomp listener");
}

/* Empties the ready list, and sets *was_notified if a notification had queued the listener. */
static bool drain_ready_list(const struct notifications *notifications, bool *was_notified,
                             struct stockade_error *error)
{
    struct epoll_event events[2];
    int event_count = epoll_wait(notifications->epoll_fd, events, ARRAY_SIZE(events), 0);

    *was_notified = event_count > 0 && events[0].data.u32 == ENTRY_INPUT;
    return event_count >= 0 || error_set_errno(error, "cannot read the seccomp listener");
}

static void record_withdrawn_call(struct notifications *notifications)
{
    if (!notifications->has_violation)
        notifications->violation =
            (struct stockade_violation){.syscall = "unknown", .arch = "unknown"};
    notifications->has_violation = true;
}

bool notifications_finish(struct notifications *notifications, struct stockade_error *error)
{
    bool was_notified = false;

    if (!notifications->is_exec_permitted)
        return true;
    if (!drain_ready_list(notifications, &was_notified, error))
        return false;
    if (was_notified)
        record_withdrawn_call(notifications);
    return true;
}

static void record_violation(struct notifications *notifications, const struct seccomp_data *call)
{
    struct stockade_violation *violation = &notifications->violation;
    uint32_t arch = call->arch;
    const char *arch_name = arch == AUDIT_ARCH_X86_64    ? "x86_64"
                            : arch == AUDIT_ARCH_I386    ? "x86"
                            : arch == AUDIT_ARCH_AARCH64 ? "aarch64"
                                                         : "arm";

    if (arch == AUDIT_ARCH_X86_64 && call->nr > 0 && ((uint32_t)call->nr & X32_SYSCALL_BIT)) {
        arch = SCMP_ARCH_X32;
        arch_name = "x32";
    }
    /* libseccomp would interpret a negative number as one of its pseudo system calls. */
    char *name = call->nr < 0 ? nullptr : seccomp_syscall_resolve_num_arch(arch, call->nr);
    if (name)
        (void)snprintf(violation->syscall, sizeof violation->syscall, "%s", name);
    else
        (void)snprintf(violation->syscall, sizeof violation->syscall, "syscall_%d", call->nr);
    free(name);
    (void)snprintf(violation->arch, sizeof violation->arch, "%s", arch_name);
    for (size_t i = 0; i < ARRAY_SIZE(violation->args); i++)
        violation->args[i] = call->args[i];
    notifications->has_violation = true;
}

/* 0 for a call that is neither mmap nor mremap. */
static uint64_t get_allocation_size(const struct seccomp_data *call)
{
    if (call->arch != seccomp_arch_native())
        return 0;
    if (call->nr == SYS_mmap)
        return call->args[1];
    return call->nr == SYS_mremap ? call->args[2] : 0;
}

static long call_listener(const struct notifications *notifications, unsigned long command,
                          void *argument)
{
    long status = -EINTR;

    while (status == -EINTR)
        status = SYS(ioctl, notifications->listener_fd, command, argument);
    return status;
}

bool notifications_handle(struct notifications *notifications, struct sandbox *sandbox,
                          struct stockade_error *error)
{
    struct seccomp_notif notification = {};
    bool was_notified = false;

    if (!drain_ready_list(notifications, &was_notified, error))
        return false;
    long status = call_listener(notifications, SECCOMP_IOCTL_NOTIF_RECV, &notification);
    if (status == -ENOENT) {
        record_withdrawn_call(notifications);
        return true;
    }
    if (!check_status(status))
        return error_set_errno(error, "cannot read a seccomp notification");

    /* Ids are consecutive, so a gap is a withdrawn notification. */
    if (notifications->has_next_id && notification.id != notifications->next_id)
        record_withdrawn_call(notifications);
    notifications->has_next_id = true;
    notifications->next_id = notification.id + 1;

    struct seccomp_notif_resp response = {.id = notification.id};
    uint64_t allocation_bytes = get_allocation_size(&notification.data);
    if (sandbox->shared.launcher_shares_memory) {
        /* The caller is still the launcher. After the exec, no notified call is ever allowed. */
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
        notifications->is_exec_permitted = sandbox->shared.is_exec_imminent;
        sandbox->shared.started_ns = get_monotonic_ns();
    } else if (allocation_bytes > sandbox->host->memory_bytes) {
        response.error = -ENOMEM;
        notifications->max_denied_allocation_bytes =
            max_u64(notifications->max_denied_allocation_bytes, allocation_bytes);
    } else {
        /* The call gets no response, and stays blocked until init kills the program. */
        record_violation(notifications, &notification.data);
        return true;
    }
    status = call_listener(notifications, SECCOMP_IOCTL_NOTIF_SEND, &response);
    return status == -ENOENT || check_status(status) ||
           error_set_errno(error, "cannot respond to a seccomp notification");
}

void notifications_close(struct notifications *notifications)
{
    sys_close(&notifications->epoll_fd);
    sys_close(&notifications->duplicate_listener_fd);
}
