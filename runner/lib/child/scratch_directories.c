#include "lib/child/scratch_directories.h"

#include <fcntl.h>

#include "lib/child/layers/landlock.h"

long scratch_create_directory(const struct sandbox_config *config, int parent_fd, const char *path,
                              mode_t mode, int *directory_fd)
{
    const struct identity *identity = &config->identity;
    AUTO_CLOSE int temporary_fd = -1;
    int *fd = directory_fd ? directory_fd : &temporary_fd;

    TRY(SYS(mkdirat, parent_fd, path, mode));
    TRY(sys_store_fd(fd, sys_open(parent_fd, path, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0)));
    /* In rootless mode, the program has the uid of the creating process. */
    if (!config->host.is_rootless)
        TRY(SYS(fchownat, *fd, "", identity->host_uid, identity->host_gid, AT_EMPTY_PATH));
    return landlock_allow_path(config, *fd, true, PATH_ACCESS_WRITE_SPECIAL);
}

long scratch_create_directories(const struct sandbox_config *config, struct shared_state *shared)
{
    int root_fd = shared->root_fd;

    TRY(scratch_create_directory(config, root_fd, BOX_NAME, 0755, &shared->box_fd));
    TRY(scratch_create_directory(config, root_fd, "tmp", 0755, nullptr));
    TRY(SYS(mkdirat, root_fd, "dev", 0755));
    TRY(scratch_create_directory(config, root_fd, "dev/shm", 0755, nullptr));
    return landlock_allow_path(config, root_fd, true, PATH_ACCESS_LIST);
}
