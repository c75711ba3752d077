#include "common/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"
#include "common/sys.h"

DIR *tree_open_directory(int parent_fd, const char *name)
{
    int fd = -1;

    if (!check_status(sys_store_fd(&fd, sys_open(parent_fd, name, O_RDONLY | O_DIRECTORY,
                                                 RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV))))
        return nullptr;
    DIR *directory = fdopendir(fd);
    if (!directory)
        sys_close(&fd);
    return directory;
}

const char *tree_read_name(DIR *directory)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry)
            return nullptr;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    }
}

void tree_close_directory(DIR **directory)
{
    int saved_errno = errno;

    if (*directory)
        (void)closedir(*directory);
    *directory = nullptr;
    errno = saved_errno;
}

static bool walk_directory(int parent_fd, const char *directory_name, unsigned depth,
                           tree_visitor visit, void *context)
{
    if (depth > TREE_MAX_WALK_DEPTH)
        return fail_with_errno(ELOOP);
    AUTO_CLOSE_DIRECTORY DIR *directory = tree_open_directory(parent_fd, directory_name);
    if (!directory)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EXDEV;

    int fd = dirfd(directory);
    struct stat metadata;
    for (const char *name = nullptr; (name = tree_read_name(directory));) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): dirfd cannot fail here */
        if (fstatat(fd, name, &metadata, AT_SYMLINK_NOFOLLOW) < 0) {
            if (errno != ENOENT)
                return false;
        } else if (!visit(fd, name, &metadata, context) ||
                   (S_ISDIR(metadata.st_mode) &&
                    !walk_directory(fd, name, depth + 1, visit, context))) {
            return false;
        }
    }
    return errno == 0 || errno == ENOENT;
}

bool tree_walk(int directory_fd, tree_visitor visit, void *context)
{
    return walk_directory(directory_fd, ".", 0, visit, context);
}

bool tree_walk_with_root(int fd, tree_visitor visit, void *context)
{
    struct stat metadata = {};

    return fstat(fd, &metadata) == 0 && visit(fd, "", &metadata, context) &&
           (!S_ISDIR(metadata.st_mode) || tree_walk(fd, visit, context));
}

/* Without root, a directory whose permissions the program has removed cannot be emptied. */
static bool restore_owner_access(int parent_fd, const char *name)
{
    return fchmodat(parent_fd, name, 0700, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Unlinks the entries of root_fd, or of one of its subdirectories. A non-empty directory at the
 * second level is renamed into root_fd for a later pass, which bounds the recursion. */
static bool unlink_entries(int root_fd, const char *directory_name, unsigned long *rename_count)
{
    char new_name[32];

    AUTO_CLOSE_DIRECTORY DIR *directory = tree_open_directory(root_fd, directory_name);
    if (!directory)
        return false;
    int fd = dirfd(directory);
    for (const char *name = nullptr; (name = tree_read_name(directory));) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): dirfd cannot fail here */
        if (unlinkat(fd, name, 0) == 0 || unlinkat(fd, name, AT_REMOVEDIR) == 0 || errno == ENOENT)
            continue;
        if (errno != ENOTEMPTY || !restore_owner_access(fd, name))
            return false;
        if (strcmp(directory_name, ".") == 0) {
            if (!unlink_entries(root_fd, name, rename_count))
                return false;
            continue;
        }
        long status = -EEXIST;
        /* RENAME_NOREPLACE is not available on NFS. Without it, only an empty directory, which is
         * to be removed anyway, can be replaced. */
        while (status == -EEXIST || status == -ENOTEMPTY || status == -ENOTDIR) {
            (void)snprintf(new_name, sizeof new_name, "%lu", ++*rename_count);
            status = renameat(fd, name, root_fd, new_name) < 0 ? -errno : 0;
        }
        if (!check_status(status))
            return false;
    }
    return errno == 0;
}

bool tree_remove(int parent_fd, const char *name)
{
    unsigned long rename_count = 0;

    while (unlinkat(parent_fd, name, AT_REMOVEDIR) < 0) {
        if (errno != ENOTEMPTY)
            return errno == ENOENT;
        AUTO_CLOSE int root_fd = -1;
        if (!restore_owner_access(parent_fd, name) ||
            !check_status(
                sys_store_fd(&root_fd, sys_open(parent_fd, name, O_PATH, RESOLVE_NO_SYMLINKS))) ||
            !unlink_entries(root_fd, ".", &rename_count))
            return false;
    }
    return true;
}
