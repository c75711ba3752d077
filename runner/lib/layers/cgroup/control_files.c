#include "lib/layers/cgroup/control_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/sys.h"
#include "lib/layers/remedy.h"

/* clang-format off */
static const struct {
    enum cgroup_controller controller;
    int open_flags;
    const char *v1_name, *v2_name;
} control_files[] = {
    [CGROUP_MEMORY_TASKS]   = {CONTROLLER_MEMORY, O_WRONLY, "tasks", nullptr},
    [CGROUP_PIDS_TASKS]     = {CONTROLLER_PIDS,   O_WRONLY, "tasks", nullptr},
    [CGROUP_CPU_TASKS]      = {CONTROLLER_CPU,    O_WRONLY, "tasks", nullptr},
    [CGROUP_MEMORY_LIMIT]   = {CONTROLLER_MEMORY, O_WRONLY, "memory.limit_in_bytes", "memory.max"},
    [CGROUP_SWAP_LIMIT]     = {CONTROLLER_MEMORY, O_WRONLY, "memory.memsw.limit_in_bytes",
                                                            "memory.swap.max"},
    [CGROUP_MEMORY_CURRENT] = {CONTROLLER_MEMORY, O_RDONLY, "memory.usage_in_bytes",
                                                            "memory.current"},
    [CGROUP_MEMORY_PEAK]    = {CONTROLLER_MEMORY, O_RDWR,   "memory.max_usage_in_bytes",
                                                            "memory.peak"},
    [CGROUP_MEMORY_STAT]    = {CONTROLLER_MEMORY, O_RDONLY, "memory.stat", "memory.stat"},
    [CGROUP_MEMORY_EVENTS]  = {CONTROLLER_MEMORY, O_RDONLY, "memory.oom_control", "memory.events"},
    [CGROUP_PIDS_LIMIT]     = {CONTROLLER_PIDS,   O_WRONLY, "pids.max", "pids.max"},
    [CGROUP_PIDS_CURRENT]   = {CONTROLLER_PIDS,   O_RDONLY, "pids.current", "pids.current"},
    [CGROUP_PIDS_EVENTS]    = {CONTROLLER_PIDS,   O_RDONLY, "pids.events", "pids.events"},
    [CGROUP_CPU_TIME]       = {CONTROLLER_CPU,    O_RDONLY, "cpuacct.usage", "cpu.stat"},
};
/* clang-format on */

static const char *get_file_name(const struct cgroup *cgroup, enum cgroup_file file)
{
    return cgroup->is_v2 ? control_files[file].v2_name : control_files[file].v1_name;
}

enum cgroup_controller cgroup_get_hierarchy(const struct cgroup *cgroup,
                                            enum cgroup_controller controller)
{
    return cgroup->is_v2 ? CONTROLLER_MEMORY : controller;
}

long cgroup_open_file(struct cgroup *cgroup, enum cgroup_file file)
{
    enum cgroup_controller hierarchy = cgroup_get_hierarchy(cgroup, control_files[file].controller);
    int directory_fd = cgroup->groups[hierarchy].directory_fd;
    int flags = control_files[file].open_flags;

    if (cgroup->file_fds[file] >= 0)
        return cgroup->file_fds[file];
    long status = sys_open(directory_fd, get_file_name(cgroup, file), flags, 0);
    /* Before Linux 6.12, memory.peak is read-only. */
    if (status == -EACCES && flags == O_RDWR)
        status = sys_open(directory_fd, get_file_name(cgroup, file), O_RDONLY, 0);
    return sys_store_fd(&cgroup->file_fds[file], status);
}

void cgroup_close_files(struct cgroup *cgroup, enum cgroup_controller hierarchy)
{
    for (size_t i = 0; i < CGROUP_FILE_COUNT; i++)
        if (cgroup_get_hierarchy(cgroup, control_files[i].controller) == hierarchy)
            sys_close(&cgroup->file_fds[i]);
}

long cgroup_write_file(struct cgroup *cgroup, enum cgroup_file file, const char *text)
{
    long fd = cgroup_open_file(cgroup, file);
    long status = -EINTR;

    TRY(fd);
    while (status == -EINTR) /* cgroup v1 sets no limit while a signal is pending */
        status = sys_write_text((int)fd, text);
    return status;
}

long cgroup_read_file(struct cgroup *cgroup, enum cgroup_file file, char *text, size_t size)
{
    long fd = cgroup_open_file(cgroup, file);

    text[0] = '\0';
    return fd < 0 ? fd : sys_read_text((int)fd, text, size);
}

long cgroup_parse_value(const char *text, const char *key, uint64_t *value)
{
    size_t key_length = key ? strlen(key) : 0;

    while (key && (strncmp(text, key, key_length) != 0 || text[key_length] != ' ')) {
        if (!(text = strchr(text, '\n')))
            return -ENODATA;
        text++;
    }
    if (!*text)
        return -ENODATA;
    *value = sys_parse_decimal(&text);
    return 0;
}

long cgroup_read_value(struct cgroup *cgroup, enum cgroup_file file, const char *key,
                       uint64_t *value)
{
    char text[256];

    TRY(cgroup_read_file(cgroup, file, text, sizeof text));
    return cgroup_parse_value(text, key, value);
}

bool cgroup_set_file_error(const struct cgroup *cgroup, const char *verb, enum cgroup_file file,
                           struct stockade_error *error)
{
    return error_set_errno(error, "cannot %s the cgroup's %s", verb, get_file_name(cgroup, file)) ||
           append_layer_remedy(error, STOCKADE_LAYER_CGROUP);
}

void cgroup_visit_ids(int directory_fd, const char *file_name, pid_visitor *visit, void *context)
{
    int fd = openat(directory_fd, file_name, O_RDONLY | O_CLOEXEC);
    FILE *file = fd < 0 ? nullptr : fdopen(fd, "r");
    char line[24];

    if (!file) {
        sys_close(&fd);
        return;
    }
    while (fgets(line, sizeof line, file) && visit((pid_t)strtol(line, nullptr, 10), context))
        continue;
    (void)fclose(file);
}

void cgroup_visit_threads(const struct cgroup *cgroup, pid_visitor *visit, void *context)
{
    cgroup_visit_ids(cgroup->groups[CONTROLLER_MEMORY].directory_fd,
                     cgroup->is_v2 ? "cgroup.threads" : "tasks", visit, context);
}

bool cgroup_list_contains(const char *list, const char *end, const char *name, char separator)
{
    size_t length = strlen(name);

    for (const char *start = list; start + length <= end; start++)
        if ((start == list || start[-1] == separator) && strncmp(start, name, length) == 0 &&
            (start + length == end || start[length] == separator))
            return true;
    return false;
}

bool cgroup_has_controllers(int directory_fd)
{
    char enabled[256];
    long length = sys_read_file(directory_fd, "cgroup.subtree_control", enabled, sizeof enabled);

    return length > 0 && cgroup_list_contains(enabled, enabled + length - 1, "memory", ' ') &&
           cgroup_list_contains(enabled, enabled + length - 1, "pids", ' ');
}
