#include "lib/pool/namespace.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/sys.h"
#include "lib/child/mount_api.h"
#include "lib/child/namespace_helper.h"

/* systemd's table of uid ranges leaves this range unassigned. */
static constexpr uint32_t FIRST_RESERVED_ID = 0x70000000;
static constexpr uint32_t RESERVED_ID_MASK = 0x0FFFFFFF;

uint32_t namespace_get_reserved_id(uint64_t inode)
{
    /* The kernel numbers live namespaces densely from 0xF0000000. */
    return FIRST_RESERVED_ID + (uint32_t)(inode & RESERVED_ID_MASK);
}

bool namespace_is_reserved_id(uint32_t id)
{
    return (id & ~RESERVED_ID_MASK) == FIRST_RESERVED_ID;
}

static long write_id_map(int process_fd, const char *file_name, uint32_t id, uint32_t host_id)
{
    char line[40];

    (void)snprintf(line, sizeof line, "%u %u 1", id, host_id);
    return sys_write_file(process_fd, file_name, line);
}

static long write_id_maps(const struct namespace_helper *helper, const struct id_map *map)
{
    struct stat metadata = {};

    TRY(SYS(fstat, helper->namespace_fd, &metadata));
    uint32_t reserved_id = namespace_get_reserved_id(metadata.st_ino);
    const struct id_map ids = map ? *map : (struct id_map){reserved_id, reserved_id, reserved_id};
    TRY(write_id_map(helper->helper_directory_fd, "uid_map", ids.uid, ids.host_id));
    return write_id_map(helper->helper_directory_fd, "gid_map", ids.gid, ids.host_id);
}

long namespace_create(enum namespace_kind kind, const struct id_map *map)
{
    static const char *const no_options[] = {nullptr};
    alignas(16) char stack[16384];
    AUTO_CLOSE int context_fd = -1;
    AUTO_CLOSE int proc_fd = -1;
    struct clone_args clone_args = {
        .flags = CLONE_VM | CLONE_VFORK | CLONE_FILES,
        .stack = (uintptr_t)stack,
        .stack_size = sizeof stack,
    };

    /* A new instance of /proc, because containers mount /proc/sys read-only. */
    TRY(sys_store_fd(&proc_fd, mount_create("proc", no_options, 0, &context_fd)));
    struct namespace_helper helper = {kind, proc_fd, -1, -1, -ECHILD};
    long pid = spawn_process(&clone_args, namespace_helper_main, &helper);
    TRY(pid);

    /* The helper has exited, but its directory in /proc exists until it is reaped. */
    long status =
        helper.status >= 0 && kind == NAMESPACE_USER ? write_id_maps(&helper, map) : helper.status;
    while (SYS(wait4, pid, nullptr, __WALL, nullptr) == -EINTR)
        continue;
    sys_close(&helper.helper_directory_fd);
    if (status < 0)
        sys_close(&helper.namespace_fd);
    return status < 0 ? status : helper.namespace_fd;
}
