#include "lib/child/jvm_wrappers.h"

#include <errno.h>
#include <fcntl.h>

#include "lib/child/mount_api.h"

#define TEMPORARY_MOUNT_POINT ".stockade/scripts"

/* index is that of a path in wrappers; its script follows it. */
static long mount_wrapper(const struct string_list *wrappers, size_t index, int tmpfs_fd,
                          int root_fd)
{
    const char *path = wrappers->items[index];
    const char *script = wrappers->items[index + 1];
    const char file_name[] = {(char)('a' + index / 16 % 16), (char)('a' + index % 16), '\0'};
    AUTO_CLOSE int file_fd = -1;
    AUTO_CLOSE int mount_fd = -1;

    TRY(sys_store_fd(
        &file_fd, SYS(openat, tmpfs_fd, file_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0555)));
    TRY(sys_write_text(file_fd, script));
    TRY(sys_store_fd(&mount_fd, mount_clone(file_fd, PATH_ACCESS_EXECUTE, -1)));
    long status = mount_attach(mount_fd, root_fd, path + 1);
    return status == -ENOENT ? 0 : status;
}

/* The scripts are in a separate tmpfs, so that they use none of the scratch space. */
long jvm_wrappers_mount(const struct sandbox_config *config, struct shared_state *shared)
{
    static const char *const options[] = {"mode", "700", nullptr};
    const struct string_list *wrappers = &config->jvm_wrappers;
    AUTO_CLOSE int context_fd = -1;
    AUTO_CLOSE int tmpfs_fd = -1;

    if (wrappers->count == 0)
        return 0;
    TRY(sys_store_fd(&tmpfs_fd, mount_create("tmpfs", options, 0, &context_fd)));
    TRY(mount_attach_temporary(tmpfs_fd, shared->root_fd, TEMPORARY_MOUNT_POINT));
    for (size_t i = 0; i < wrappers->count; i += 2)
        TRY(mount_wrapper(wrappers, i, tmpfs_fd, shared->root_fd));
    return mount_remove_temporary(shared->root_fd, TEMPORARY_MOUNT_POINT);
}

long jvm_wrappers_remount(const struct sandbox_config *config, struct shared_state *shared)
{
    return config->launch.hides_jvm_wrappers ? jvm_wrappers_mount(config, shared) : 0;
}
