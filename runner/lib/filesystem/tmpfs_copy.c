#include "lib/filesystem/tmpfs_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/sys.h"
#include "lib/child/mount_api.h"

static constexpr off_t MAX_COPY_BYTES = 256 << 20;

long tmpfs_copy_create(int proc_fd, struct path_mapping *mapping)
{
    static const char *const options[] = {"mode", "700", nullptr};
    AUTO_CLOSE int context_fd = -1;
    AUTO_CLOSE int original_fd = -1;
    AUTO_CLOSE int copy_fd = -1;
    struct stat metadata = {};
    char proc_path[32];

    (void)snprintf(proc_path, sizeof proc_path, "self/fd/%d", mapping->path_fd);
    TRY(sys_store_fd(&original_fd, sys_open(proc_fd, proc_path, O_RDONLY, 0)));
    TRY(SYS(fstat, original_fd, &metadata));
    if (metadata.st_size > MAX_COPY_BYTES)
        return -EFBIG;
    TRY(sys_store_fd(&mapping->mount_fd, mount_create("tmpfs", options, 0, &context_fd)));
    TRY(sys_store_fd(&copy_fd, SYS(openat, mapping->mount_fd, TMPFS_COPY_NAME,
                                   O_WRONLY | O_CREAT | O_CLOEXEC, 0)));
    TRY(sys_copy_data(copy_fd, original_fd, (uint64_t)metadata.st_size));
    TRY(SYS(fchmod, copy_fd, mapping->mode & 0111 ? 0555 : 0444));
    mapping->is_tmpfs_copy = true;
    sys_close(&mapping->path_fd);
    return sys_store_fd(&mapping->path_fd, sys_open(mapping->mount_fd, TMPFS_COPY_NAME, O_PATH, 0));
}
