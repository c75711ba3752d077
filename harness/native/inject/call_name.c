#include "call_name.h"

#include <ctype.h>
#include <limits.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* The arguments that are part of a call's name, one letter for each argument:
 *   f  descriptor    s  string    x  integer constant    r  Landlock rule    -  omitted
 *   p  path, or the preceding descriptor if the path is empty */
static const struct {
    const char *formats;
    const char *syscall_names; /* each between spaces */
} SIGNATURES[] = {
    {"f", " close fchdir fchmod fchown fstat fstatfs ftruncate getdents64 lseek pread64 pwrite64 "
          "read write dup "},
    {"fx", " dup2 dup3 fcntl flock ioctl setns "},
    {"s", " access chdir chmod chown chroot execve fsopen mkdir open readlink rmdir stat statfs "
          "umount2 unlink "},
    {"ss", " pivot_root symlink "},
    {"-p", " faccessat faccessat2 fchmodat fchownat mkdirat mknodat mount_setattr newfstatat "
           "open_tree openat openat2 readlinkat statx unlinkat "},
    {"--r", " landlock_add_rule "},
    {"s-s", " symlinkat "},
    {"-s-x", " mount "},
    {"---s", " move_mount "},
    {"-xs", " fsconfig "},
    {"x", " keyctl personality prctl rt_sigaction rt_sigprocmask seccomp setrlimit socket "
          "unshare "},
    {"-x", " prlimit64 "},
};

/* Returns the option of `command` whose value ends in `path` or, unless `exact` is set, has `path`
 * as an ancestor directory. Returns "program" for the argument after --, and nullptr for no match.
 */
static const char *find_option_for_path(const char *path, char *const command[], bool exact)
{
    for (size_t i = 1; command[i]; i++) {
        const char *value = strchr(command[i], '/');
        const char *match = value && path[0] && path[1] ? strstr(value, path) : nullptr;
        if (!match || strncmp(value, "/usr/", 5) == 0 || (*match != '/' && match[-1] != '/'))
            continue;
        if (match[strlen(path)] != (exact ? '\0' : '/'))
            continue;
        if (value != command[i] && command[i][0] == '-')
            return command[i];
        return strcmp(command[i - 1], "--") == 0 ? "program" : command[i - 1];
    }
    return nullptr;
}

/* Appends `path`, or the option that passes it. Numbers (slots, pids, inodes) differ between runs,
 * so each is replaced by N. */
static void append_path(struct text_buffer *text, const char *path, char *const command[])
{
    for (int exact = 1; exact >= 0; exact--) {
        const char *option = find_option_for_path(path, command, exact);
        if (option) {
            append_text(text, "<%s%.*s>", exact ? "" : "above ", (int)strcspn(option, "="), option);
            return;
        }
    }
    for (const unsigned char *cursor = (const unsigned char *)path; *cursor; cursor++) {
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a byte is a valid index */
        if (!isdigit(*cursor))
            append_text(text, "%c", isprint(*cursor) ? *cursor : '?');
        else if (!isdigit(cursor[1]))
            append_text(text, "N");
    }
}

/* A read that crosses the end of a mapping is partial, which is sufficient for a string. */
[[nodiscard]] static bool read_process_memory(pid_t pid, uint64_t address, void *buffer,
                                              size_t size)
{
    struct iovec local = {buffer, size}, remote = {(void *)address, size};
    return process_vm_readv(pid, &local, 1, &remote, 1, 0) > 0;
}

static void append_descriptor_path(struct text_buffer *text, pid_t pid, int fd,
                                   char *const command[])
{
    char path[PATH_MAX] = "";
    struct text_buffer fd_link = {};

    append_text(&fd_link, "/proc/%d/fd/%d", pid, fd);
    if (readlink(fd_link.data, path, sizeof path - 1) <= 0)
        return;
    const char *name = strrchr(path, '/');
    bool use_full_path = find_option_for_path(path, command, true) || !name || !name[1];
    append_path(text, use_full_path ? path : name + 1, command);
}

static void append_argument(struct text_buffer *text, pid_t pid, char format, const uint64_t *value,
                            char *const command[])
{
    char path[PATH_MAX] = "";
    struct landlock_path_beneath_attr rule = {};

    if (format == 'x')
        append_text(text, (uint32_t)*value < 256 ? "%u" : "%#x", (uint32_t)*value);
    else if (format == 'f')
        append_descriptor_path(text, pid, (int)*value, command);
    else if (format == 'r' && read_process_memory(pid, *value, &rule, sizeof rule))
        append_descriptor_path(text, pid, rule.parent_fd, command);
    else if (read_process_memory(pid, *value, path, sizeof path - 1) && path[0])
        append_path(text, path, command);
    else if (format == 'p')
        append_descriptor_path(text, pid, (int)value[-1], command);
}

void append_call_name(struct text_buffer *text, pid_t pid, int number, const uint64_t args[6],
                      char *const command[])
{
    char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);
    if (!name) {
        append_text(text, "syscall_%d()", number);
        return;
    }
    struct text_buffer delimited_name = {};
    append_text(&delimited_name, " %s ", name);
    append_text(text, "%s(", name);
    free(name);

    const char *formats = "";
    for (size_t i = 0; i < sizeof SIGNATURES / sizeof *SIGNATURES; i++)
        if (strstr(SIGNATURES[i].syscall_names, delimited_name.data))
            formats = SIGNATURES[i].formats;
    const char *separator = "";
    for (size_t i = 0; formats[i]; i++) {
        if (formats[i] == '-')
            continue;
        append_text(text, "%s", separator);
        append_argument(text, pid, formats[i], &args[i], command);
        separator = ", ";
    }
    append_text(text, ")");
}

int parse_syscall_number(const char *call_name)
{
    char name[64];
    return sscanf(call_name, "%*s %63[^(]", name) == 1 ? seccomp_syscall_resolve_name(name) : -1;
}
