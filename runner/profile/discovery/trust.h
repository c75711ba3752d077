/* Decides whether discovery may follow a file.
 *
 * A symbolic link, a wrapper script or a pyvenv.cfg redirects discovery to other files, which are
 * then exposed to later runs. Such a file is followed only if no user except the administrator and
 * the caller can modify it or an ancestor directory, and if the request does not make it writable.
 */
#pragma once

#include <sys/types.h>

#include "common/path.h"
#include "stockade.h"

struct trust {
    /* The trusted ids: root, the owner of "/", the caller, and the user who invoked sudo. */
    uid_t uids[4];
    gid_t gids[4];
    struct string_list writable_paths; /* the request's, resolved */
    struct string_list examined_paths; /* every link and file on which a result has depended */
    /* A cache of directories that, like all their ancestors, only trusted ids can modify. */
    struct string_list protected_directories;
};

enum trust_level {
    /* Missing, writable in this run, or reached through a link that other users can modify. */
    TRUST_NONE,
    /* Reached through trusted links, but other users can modify it: do not follow its content. */
    TRUST_LOCATION,
    /* Only trusted users can modify it: its content may redirect discovery. */
    TRUST_CONTENT,
};

/* request may be nullptr. */
void trust_init(struct trust *trust, const struct stockade_request *request);
void trust_free(struct trust *trust);

/* Resolves the symbolic links in path, which is absolute, and returns the level of the result. */
[[nodiscard]] enum trust_level trust_resolve_path(struct trust *trust, const char *path,
                                                  char resolved_path[PATH_MAX]);

/* Whether the request makes any of resolved_paths writable. True if either list is incomplete. */
bool trust_is_any_writable(const struct trust *trust, const struct string_list *resolved_paths);
