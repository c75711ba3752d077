#include "profile/discovery/trust.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/macros.h"
#include "common/sys.h"

void trust_init(struct trust *trust, const struct stockade_request *request)
{
    const char *sudo_uid = geteuid() == 0 ? secure_getenv("SUDO_UID") : nullptr;
    const char *sudo_gid = sudo_uid ? secure_getenv("SUDO_GID") : nullptr;
    struct stat root_metadata = {};
    char resolved_path[PATH_MAX];

    /* In a user namespace, the administrator's files have the same uid as the root directory. */
    (void)stat("/", &root_metadata);
    *trust = (struct trust){
        .uids = {0, root_metadata.st_uid, geteuid(),
                 sudo_uid ? (uid_t)sys_parse_decimal(&sudo_uid) : 0},
        .gids = {0, root_metadata.st_gid, getegid(),
                 sudo_gid ? (gid_t)sys_parse_decimal(&sudo_gid) : 0},
    };
    for (size_t i = 0; request && i < request->path_count; i++) {
        const struct stockade_path *path = &request->paths[i];

        if (path->writable && path->path && realpath(path->path, resolved_path))
            string_list_add(&trust->writable_paths, resolved_path);
    }
}

void trust_free(struct trust *trust)
{
    string_list_free(&trust->writable_paths);
    string_list_free(&trust->examined_paths);
    string_list_free(&trust->protected_directories);
}

/* A group that can write to /usr/local, such as Debian's staff, already controls root's PATH. */
static bool is_trusted_group(const struct trust *trust, gid_t gid)
{
    struct stat usr_local;

    for (size_t i = 0; i < ARRAY_SIZE(trust->gids); i++)
        if (gid == trust->gids[i])
            return true;
    return stat("/usr/local", &usr_local) == 0 && usr_local.st_gid == gid &&
           (usr_local.st_mode & S_IWGRP);
}

/* Whether only trusted ids can modify path itself. Its ancestors are not checked. */
static bool is_protected_entry(const struct trust *trust, const char *path)
{
    struct stat metadata;
    bool has_trusted_owner = false;

    if (lstat(path, &metadata) < 0)
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(trust->uids); i++)
        has_trusted_owner |= metadata.st_uid == trust->uids[i];
    /* The mode of a link is unused. An entry of a sticky directory is replaceable only by its owner
     * and the directory's. */
    if (!has_trusted_owner || S_ISLNK(metadata.st_mode) ||
        (S_ISDIR(metadata.st_mode) && (metadata.st_mode & S_ISVTX)))
        return has_trusted_owner;
    return !(metadata.st_mode & S_IWOTH) &&
           (!(metadata.st_mode & S_IWGRP) || is_trusted_group(trust, metadata.st_gid));
}

/* Only the last component of path may be a symbolic link. path is modified during the call and then
 * restored. */
static bool has_protected_ancestors(struct trust *trust, char *path)
{
    char *slash = strrchr(path, '/');

    if (slash == path)
        return true;
    *slash = '\0';
    bool is_protected = string_list_contains(&trust->protected_directories, path) ||
                        (has_protected_ancestors(trust, path) && is_protected_entry(trust, path));
    if (is_protected)
        string_list_add(&trust->protected_directories, path);
    *slash = '/';
    return is_protected;
}

static enum trust_level get_trust_level(struct trust *trust, const char *path)
{
    char path_copy[PATH_MAX];

    string_list_add(&trust->examined_paths, path);
    if (trust->writable_paths.out_of_memory || path_is_within_any(path, &trust->writable_paths))
        return TRUST_NONE;
    memcpy(path_copy, path, strlen(path) + 1);
    return has_protected_ancestors(trust, path_copy) && is_protected_entry(trust, path)
               ? TRUST_CONTENT
               : TRUST_LOCATION;
}

static bool can_follow_link(const char *link_path, const char *target, void *trust)
{
    /* A link within one directory, such as python3 -> python3.15, can select only a file that the
     * owner of the link could have created there. */
    bool is_within_directory = !strchr(target, '/') && strcmp(target, "..") != 0;

    return get_trust_level(trust, link_path) >=
           (is_within_directory ? TRUST_LOCATION : TRUST_CONTENT);
}

enum trust_level trust_resolve_path(struct trust *trust, const char *path,
                                    char resolved_path[PATH_MAX])
{
    return path_resolve(path, resolved_path, &trust->protected_directories, can_follow_link, trust)
               ? get_trust_level(trust, resolved_path)
               : TRUST_NONE;
}

bool trust_is_any_writable(const struct trust *trust, const struct string_list *resolved_paths)
{
    bool is_writable = trust->writable_paths.out_of_memory || resolved_paths->out_of_memory;

    for (size_t i = 0; !is_writable && i < resolved_paths->count; i++)
        is_writable = path_is_within_any(resolved_paths->items[i], &trust->writable_paths);
    return is_writable;
}
