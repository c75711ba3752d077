#include "lib/child/layers/mount.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "common/macros.h"
#include "lib/child/layers/landlock.h"
#include "lib/child/mount_api.h"
#include "lib/child/scratch_directories.h"

#define TEMPORARY_MOUNT_POINT ".tmpfs-copy"

long mount_create_root(const struct sandbox_config *config, struct shared_state *shared)
{
    const struct tmpfs_options *scratch = &config->scratch_options;
    const char *const options[] = {"size", scratch->size, "nr_inodes", scratch->inode_count,
                                   "mode", "755",         nullptr};

    /* With root, the new namespace is a copy of an empty one. In rootless mode it must be a copy of
     * the host's, which mount_detach_host removes later. */
    if (!config->host.is_rootless)
        TRY(SYS(setns, config->empty_mount_namespace_fd, CLONE_NEWNS));
    TRY(SYS(unshare, CLONE_NEWNS));
    if (config->host.is_rootless)
        TRY(SYS(mount, nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr));
    SYS(umask, 0);
    TRY(sys_store_fd(&shared->root_fd,
                     mount_create("tmpfs", options, 0, &shared->scratch_context_fd)));
    return mount_attach(shared->root_fd, AT_FDCWD, "/");
}

long mount_enter_root(const struct sandbox_config *, struct shared_state *shared)
{
    TRY(SYS(fchdir, shared->root_fd));
    return SYS(chroot, ".");
}

long mount_detach_host(const struct sandbox_config *config, struct shared_state *shared)
{
    return config->host.is_rootless ? mount_pivot_root(shared->root_fd) : 0;
}

long mount_proc(const struct sandbox_config *config, struct shared_state *shared)
{
    static const char *const options[] = {"subset", "pid", "hidepid", "ptraceable", nullptr};
    static const struct {
        const char *target, *path;
    } links[] = {
        {"/proc/self/fd", "dev/fd"},
        {"/proc/self/fd/0", "dev/stdin"},
        {"/proc/self/fd/1", "dev/stdout"},
        {"/proc/self/fd/2", "dev/stderr"},
    };
    AUTO_CLOSE int context_fd = -1;
    AUTO_CLOSE int proc_fd = -1;

    if (!config->mounts_proc)
        return 0;
    TRY(sys_store_fd(&proc_fd, mount_create("proc", options, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOEXEC,
                                            &context_fd)));
    TRY(SYS(mkdirat, shared->root_fd, "proc", 0555));
    TRY(mount_attach(proc_fd, shared->root_fd, "proc"));
    for (size_t i = 0; i < ARRAY_SIZE(links); i++)
        TRY(SYS(symlinkat, links[i].target, shared->root_fd, links[i].path));
    return landlock_allow_path(config, proc_fd, true, PATH_ACCESS_READ);
}

/* An existing file is accepted, unless it is a symbolic link, which could lead out of the root. */
static long ensure_file_exists(int root_fd, const char *path, bool is_directory)
{
    long status =
        is_directory ? SYS(mkdirat, root_fd, path, 0755) : SYS(mknodat, root_fd, path, S_IFREG, 0);
    struct stat metadata;

    if (status != -EEXIST)
        return status;
    TRY(SYS(newfstatat, root_fd, path, &metadata, AT_SYMLINK_NOFOLLOW));
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the kernel wrote it */
    return S_ISLNK(metadata.st_mode) ? -ELOOP : 0;
}

static long create_parent_directories(int root_fd, const char *path)
{
    char parent[PATH_MAX];

    for (size_t i = 0; path[i] && i < sizeof parent; i++) {
        parent[i] = '\0';
        if (path[i] == '/')
            TRY(ensure_file_exists(root_fd, parent, true));
        parent[i] = path[i];
    }
    return 0;
}

/* Replaces mapping->mount_fd, a whole tmpfs, by a mount of the one file in it. */
static long clone_tmpfs_copy(int root_fd, struct path_mapping *mapping)
{
    AUTO_CLOSE int copy_fd = -1;

    TRY(mount_attach_temporary(mapping->mount_fd, root_fd, TEMPORARY_MOUNT_POINT));
    TRY(sys_store_fd(&copy_fd, sys_open(mapping->mount_fd, TMPFS_COPY_NAME, O_PATH, 0)));
    sys_close(&mapping->mount_fd);
    TRY(sys_store_fd(&mapping->mount_fd, mount_clone(copy_fd, mapping->access, -1)));
    return mount_remove_temporary(root_fd, TEMPORARY_MOUNT_POINT);
}

static long mount_mapping(const struct sandbox_config *config, int root_fd,
                          struct path_mapping *mapping)
{
    const char *relative_path = mapping->sandbox_path + 1;

    TRY(create_parent_directories(root_fd, relative_path));
    if (mapping->link_target) {
        long status = SYS(symlinkat, mapping->link_target, root_fd, relative_path);
        return status == -EEXIST ? 0 : status;
    }
    if (!mapping->host_path)
        return scratch_create_directory(config, root_fd, relative_path, 0700, nullptr);
    if (mapping->is_tmpfs_copy)
        TRY(clone_tmpfs_copy(root_fd, mapping));
    /* In rootless mode, only a process in the sandbox's user namespace may clone a mount. */
    if (mapping->mount_fd < 0) {
        AUTO_CLOSE int source_fd = -1;
        TRY(sys_store_fd(&source_fd,
                         sys_open(AT_FDCWD, mapping->host_path, O_PATH, RESOLVE_NO_SYMLINKS)));
        TRY(sys_store_fd(&mapping->mount_fd, mount_clone(source_fd, mapping->access, -1)));
    }
    TRY(ensure_file_exists(root_fd, relative_path, mapping->is_directory));
    TRY(mount_attach(mapping->mount_fd, root_fd, relative_path));
    sys_close(&mapping->mount_fd);
    return 0;
}

static long mount_mappings(const struct sandbox_config *config, struct shared_state *shared,
                           const struct mapping_list *mappings)
{
    for (size_t i = 0; i < mappings->count; i++) {
        long status = mount_mapping(config, shared->root_fd, &mappings->items[i]);
        if (status < 0) {
            shared->failure.object = mappings->items[i].sandbox_path;
            return status;
        }
    }
    return 0;
}

long mount_profile_mappings(const struct sandbox_config *config, struct shared_state *shared)
{
    return mount_mappings(config, shared, &shared->profile_mappings);
}

long mount_request_mappings(const struct sandbox_config *config, struct shared_state *shared)
{
    return mount_mappings(config, shared, &shared->request_mappings);
}
