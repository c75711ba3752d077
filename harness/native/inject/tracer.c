#include "tracer.h"

#include "call_name.h"
#include "rewrite.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static constexpr size_t MAX_TRACEES = 64;
static constexpr size_t MAX_CALLS = 4096;
static constexpr int SYSCALL_STOP = SIGTRAP | 0x80;

/* A helper is a child that the supervisor creates with vfork. */
enum role { ROLE_UNKNOWN, ROLE_SUPERVISOR, ROLE_HELPER, ROLE_INIT, ROLE_LAUNCHER };

static const char *const ROLE_NAMES[] = {"", "supervisor", "helper", "init", "launcher"};

struct tracee {
    pid_t pid;
    enum role role; /* ROLE_UNKNOWN until its parent's fork event has been reported */

    /* The system call in progress. */
    bool is_rewritten;
    bool is_selected; /* it is injection->call_name */
    long injected_result;
};

struct tracer {
    const struct injection *injection;
    int selected_syscall_number;
    int log_fd;
    bool command_started;
    pid_t program_pid; /* kept in its exec stop until every other tracee is idle */
    struct tracee tracees[MAX_TRACEES];
    size_t tracee_count;
    char *call_names[MAX_CALLS]; /* of earlier calls, for numbering repetitions */
    size_t call_count;
};

static void write_log_line(const struct tracer *tracer, const char *line)
{
    if (dprintf(tracer->log_fd, "%s\n", line) < 0)
        _exit(EXIT_TRACER_FAILURE);
}

/* ESRCH is no error: a tracee may be killed at any time, and waitpid then reports its exit. */
static void resume_tracee(pid_t pid, int signal)
{
    if (ptrace(PTRACE_SYSCALL, pid, 0, signal) < 0 && errno != ESRCH)
        _exit(EXIT_TRACER_FAILURE);
}

/* Returns the value that makes a skipped system call appear to have succeeded. */
static long get_success_result(long number, const uint64_t args[6])
{
    /* With 0 the caller would act as the child. No process can have the pid INT_MAX. */
    if (number == SYS_clone || number == SYS_clone3)
        return INT_MAX;
    bool returns_byte_count = number == SYS_write || number == SYS_pwrite64 || number == SYS_sendto;
    return returns_byte_count ? (long)args[2] : 0;
}

/* The isolated environment shares the host's user namespace. A mutant that failed to enter a new
 * one would change the host's limits in /proc/sys/user, so such a write is always skipped. */
static bool is_write_to_host_limit(pid_t pid, long number, const uint64_t args[6])
{
    struct text_buffer fd_link = {}, namespace_link = {};
    struct stat tracee_namespace, own_namespace;
    char path[PATH_MAX] = "";

    if (number != SYS_write && number != SYS_pwrite64)
        return false;
    append_text(&fd_link, "/proc/%d/fd/%d", pid, (int)args[0]);
    if (readlink(fd_link.data, path, sizeof path - 1) < 0 || !strstr(path, "/sys/user/"))
        return false;
    append_text(&namespace_link, "/proc/%d/ns/user", pid);
    return stat(namespace_link.data, &tracee_namespace) < 0 ||
           stat("/proc/self/ns/user", &own_namespace) < 0 ||
           tracee_namespace.st_ino == own_namespace.st_ino;
}

/* Records a call and returns its unique name: "ROLE CALL", with " #N" from its second occurrence.
 */
static struct text_buffer record_call(struct tracer *tracer, const struct tracee *tracee,
                                      long number, const uint64_t args[6])
{
    struct text_buffer name = {};

    append_text(&name, "%s ", ROLE_NAMES[tracee->role]);
    append_call_name(&name, tracee->pid, (int)number, args, tracer->injection->command);
    size_t occurrence = 1;
    for (size_t i = 0; i < tracer->call_count; i++)
        occurrence += strcmp(tracer->call_names[i], name.data) == 0;
    if (!(tracer->call_names[tracer->call_count++] = strdup(name.data)))
        _exit(EXIT_TRACER_FAILURE);
    if (occurrence > 1)
        append_text(&name, " #%zu", occurrence);
    return name;
}

static void handle_syscall_entry(struct tracer *tracer, struct tracee *tracee, long number,
                                 const uint64_t args[6])
{
    const struct injection *injection = tracer->injection;

    tracee->is_selected = false;
    if (injection->mode == MODE_LIST)
        write_log_line(tracer, record_call(tracer, tracee, number, args).data);
    else if (number == tracer->selected_syscall_number)
        tracee->is_selected =
            strcmp(record_call(tracer, tracee, number, args).data, injection->call_name) == 0;
    if (tracee->is_selected || is_write_to_host_limit(tracee->pid, number, args)) {
        bool must_fail = tracee->is_selected && injection->mode == MODE_FAIL;
        tracee->injected_result = must_fail ? -EPERM : get_success_result(number, args);
        tracee->is_rewritten = replace_syscall_with_getpid(tracee->pid);
    }
}

static void handle_syscall_stop(struct tracer *tracer, struct tracee *tracee)
{
    struct __ptrace_syscall_info info;
    if (!tracer->command_started ||
        ptrace(PTRACE_GET_SYSCALL_INFO, tracee->pid, sizeof info, &info) <= 0)
        return;
    if (info.op == PTRACE_SYSCALL_INFO_ENTRY) {
        handle_syscall_entry(tracer, tracee, (long)info.entry.nr, info.entry.args);
    } else if (tracee->is_rewritten) {
        tracee->is_rewritten = false;
        if (set_syscall_result(tracee->pid, tracee->injected_result) && tracee->is_selected)
            write_log_line(tracer, tracer->injection->call_name);
    }
}

static struct tracee *find_tracee(struct tracer *tracer, pid_t pid)
{
    for (size_t i = 0; i < tracer->tracee_count; i++)
        if (tracer->tracees[i].pid == pid)
            return &tracer->tracees[i];
    return nullptr;
}

static void add_tracee(struct tracer *tracer, pid_t pid, enum role role)
{
    if (tracer->tracee_count == MAX_TRACEES)
        _exit(EXIT_TRACER_FAILURE);
    tracer->tracees[tracer->tracee_count++] = (struct tracee){.pid = pid, .role = role};
}

static void handle_fork_event(struct tracer *tracer, const struct tracee *parent, int event)
{
    enum role role = ROLE_LAUNCHER;
    if (parent->role == ROLE_SUPERVISOR)
        role = event == PTRACE_EVENT_VFORK ? ROLE_HELPER : ROLE_INIT;
    unsigned long child_pid;
    if (ptrace(PTRACE_GETEVENTMSG, parent->pid, 0, &child_pid) < 0)
        return;
    /* A child whose first stop was reported before this event is waiting for its role. */
    struct tracee *stopped_child = find_tracee(tracer, (pid_t)child_pid);
    if (stopped_child) {
        stopped_child->role = role;
        resume_tracee(stopped_child->pid, 0);
    } else {
        add_tracee(tracer, (pid_t)child_pid, role);
    }
}

static void handle_stop(struct tracer *tracer, pid_t pid, int status)
{
    struct tracee *tracee = find_tracee(tracer, pid);
    int event = status >> 16, signal = 0;
    if (!tracee) {
        add_tracee(tracer, pid, ROLE_UNKNOWN);
        return;
    }
    if (event == PTRACE_EVENT_EXEC && tracee->role != ROLE_SUPERVISOR) {
        tracer->program_pid = pid;
        write_log_line(tracer, "exec");
        return;
    }
    if (event == PTRACE_EVENT_EXEC)
        tracer->command_started = true;
    else if (event >= PTRACE_EVENT_FORK && event <= PTRACE_EVENT_CLONE)
        handle_fork_event(tracer, tracee, event);
    else if (WSTOPSIG(status) == SYSCALL_STOP)
        handle_syscall_stop(tracer, tracee);
    else if (!event)
        signal = WSTOPSIG(status);
    resume_tracee(pid, signal);
}

/* Returns whether process `pid` exists and is neither sleeping nor dead. */
static bool is_process_active(pid_t pid)
{
    struct text_buffer path = {};
    char line[128] = "";
    append_text(&path, "/proc/%d/stat", pid);
    int fd = open(path.data, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const char *name_end = read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ')') : nullptr;
    close(fd);
    return name_end && !strchr("SZX", name_end[2]);
}

/* Makes two passes, because a tracee may wake another one that was already checked. */
static bool is_sandbox_idle(const struct tracer *tracer)
{
    for (size_t i = 0; i < 2 * tracer->tracee_count; i++) {
        pid_t pid = tracer->tracees[i % tracer->tracee_count].pid;
        if (pid != tracer->program_pid && is_process_active(pid))
            return false;
    }
    return true;
}

void trace_setup(const struct injection *injection, pid_t supervisor_pid, int log_fd)
{
    struct tracer tracer = {.injection = injection,
                            .selected_syscall_number = parse_syscall_number(injection->call_name),
                            .log_fd = log_fd};
    add_tracee(&tracer, supervisor_pid, ROLE_SUPERVISOR);

    /* The loop is bounded because a mutant may never become idle. */
    size_t events_after_exec = 0;
    while (tracer.call_count < MAX_CALLS && events_after_exec < MAX_CALLS) {
        int status;
        pid_t pid = waitpid(-1, &status, __WALL | (tracer.program_pid ? WNOHANG : 0));
        events_after_exec += pid > 0 && tracer.program_pid;
        if (pid > 0 && WIFSTOPPED(status))
            handle_stop(&tracer, pid, status);
        else if (pid == 0 && !is_sandbox_idle(&tracer))
            usleep(50);
        else if (pid <= 0)
            _exit(0);
    }
    _exit(EXIT_TRACER_FAILURE);
}
