#include "lib/filesystem/ownership.h"

#include <errno.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/error.h"
#include "common/sys.h"
#include "common/tree.h"
#include "lib/filesystem/mapping_list.h"

struct owner_change {
    uid_t old_uid, new_uid;
    bool is_restoring;
    gid_t restored_gid; /* for files that the program created */
};

static bool change_owner(int parent_fd, const char *name, const struct stat *metadata,
                         void *context)
{
    const struct owner_change *change = context;
    /* A file with a second hard link may also be reachable from outside the mapping. */
    bool is_exclusive =
        S_ISDIR(metadata->st_mode) || (S_ISREG(metadata->st_mode) && metadata->st_nlink == 1);

    if (metadata->st_uid != change->old_uid || !(change->is_restoring || is_exclusive))
        return true;
    gid_t gid = change->is_restoring && metadata->st_gid == change->old_uid ? change->restored_gid
                                                                            : (gid_t)-1;
    return fchownat(parent_fd, name, change->new_uid, gid, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) ==
           0;
}

static bool chown_to_program(const struct sandbox_config *config, struct path_mapping *mapping,
                             struct stockade_error *error)
{
    struct owner_change change = {.old_uid = mapping->uid, .new_uid = config->identity.host_uid};
    char proc_path[32];

    if (mapping->mode & S_IWOTH)
        return true;
    /* The locked descriptor replaces path_fd, so the lock lasts as long as the mapping. */
    (void)snprintf(proc_path, sizeof proc_path, "self/fd/%d", mapping->path_fd);
    AUTO_CLOSE int lock_fd = openat(config->host.proc_fd, proc_path, O_RDONLY | O_CLOEXEC);
    if (lock_fd < 0 || flock(lock_fd, LOCK_EX | LOCK_NB) < 0 ||
        dup3(lock_fd, mapping->path_fd, O_CLOEXEC) < 0)
        return error_set_errno(error, "cannot lock %s in order to chown it", mapping->host_path) ||
               error_append_remedy(error,
                                   "without id-mapped mounts, one run at a time can write there");

    /* The files still belong to an earlier run whose supervisor was killed. */
    if (namespace_is_reserved_id(mapping->uid))
        mapping->uid = geteuid();
    return tree_walk_with_root(mapping->path_fd, change_owner, &change) ||
           error_set_errno(error, "cannot chown %s to uid %u", mapping->host_path, change.new_uid);
}

static bool set_mode(int proc_fd, const struct path_mapping *mapping, mode_t mode)
{
    char proc_path[32];
    struct stat metadata = {};

    (void)snprintf(proc_path, sizeof proc_path, "self/fd/%d", mapping->path_fd);
    return fstat(mapping->path_fd, &metadata) == 0 &&
           (metadata.st_mode == mode || fchmodat(proc_fd, proc_path, mode & 07777, 0) == 0);
}

bool ownership_grant_access(const struct sandbox *sandbox, struct stockade_error *error)
{
    const struct sandbox_config *config = &sandbox->config;

    FOR_EACH_WRITABLE_MAPPING (mapping, &sandbox->shared.request_mappings) {
        mode_t required = mapping->is_directory ? S_IRWXU : S_IRUSR | S_IWUSR;

        if (!set_mode(config->host.proc_fd, mapping, mapping->mode | required))
            return error_set_errno(error, "cannot make %s writable", mapping->host_path);
        mapping->needs_restore = true;
        if (mapping->needs_chown && !chown_to_program(config, mapping, error))
            return false;
    }
    return true;
}

bool ownership_restore(const struct sandbox *sandbox, struct stockade_error *error)
{
    const struct sandbox_config *config = &sandbox->config;
    bool is_restored = true;

    FOR_EACH_WRITABLE_MAPPING (mapping, &sandbox->shared.request_mappings) {
        struct owner_change change = {config->identity.host_uid, mapping->uid, true, mapping->gid};

        if (!mapping->needs_restore)
            continue;
        /* ELOOP: files below TREE_MAX_WALK_DEPTH exceed the limit, and keep the program's uid. */
        if ((mapping->needs_chown &&
             !tree_walk_with_root(mapping->path_fd, change_owner, &change) && errno != ELOOP) ||
            !set_mode(config->host.proc_fd, mapping, mapping->mode))
            is_restored = error_set_errno(error, "cannot restore the owner and mode of %s",
                                          mapping->host_path);
    }
    return is_restored;
}
