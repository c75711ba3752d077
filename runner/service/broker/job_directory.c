#include "service/broker/job_directory.h"

#include <sys/file.h>

#include "common/sys.h"
#include "common/tree.h"
#include "service/shared/uuid.h"

/* parent_path is a setting and may contain symbolic links, which common/tree.h would reject. */
static int open_parent(const char *parent_path)
{
    return open(parent_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int job_directory_create(const char *parent_path, const char *id)
{
    AUTO_CLOSE int parent_fd = open_parent(parent_path);

    /* The parent's lock excludes job_directory_remove_orphans between mkdirat and flock. */
    if (parent_fd < 0 || flock(parent_fd, LOCK_SH) < 0 || mkdirat(parent_fd, id, 0700) < 0)
        return -1;
    int fd = openat(parent_fd, id, OPEN_DIRECTORY_FLAGS);
    if (fd >= 0 && flock(fd, LOCK_SH) < 0)
        sys_close(&fd);
    return fd;
}

bool job_directory_remove(const char *parent_path, const char *id)
{
    AUTO_CLOSE int parent_fd = open_parent(parent_path);

    return parent_fd >= 0 && tree_remove(parent_fd, id);
}

void job_directory_remove_orphans(const char *parent_path)
{
    AUTO_CLOSE int parent_fd = open_parent(parent_path);

    if (parent_fd < 0 || flock(parent_fd, LOCK_EX) < 0)
        return;
    AUTO_CLOSE_DIRECTORY DIR *directory = tree_open_directory(parent_fd, ".");
    for (const char *name; directory && (name = tree_read_name(directory));) {
        AUTO_CLOSE int fd =
            uuid_is_valid(name) ? openat(parent_fd, name, OPEN_DIRECTORY_FLAGS) : -1;
        if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
            tree_remove(parent_fd, name);
    }
}
