#include "service/broker/workspace.h"

#include <errno.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/path.h"
#include "common/sys.h"
#include "service/broker/job_directory.h"

static void set_fd_path(struct workspace *workspace, int fd)
{
    (void)snprintf(workspace->fd_path, sizeof workspace->fd_path, "/proc/self/fd/%d", fd);
}

/* Reads the path of fd from /proc, so that it describes the very directory that was opened. */
static bool read_directory_path(struct workspace *workspace, int fd, char path[PATH_MAX])
{
    set_fd_path(workspace, fd);
    ssize_t length = readlink(workspace->fd_path, path, PATH_MAX);
    if (length <= 0 || length == PATH_MAX)
        return false;
    path[length] = '\0';
    return true;
}

/* The protocol specifies these messages. */
static bool open_cwd(struct workspace *workspace, const char *cwd, struct http_error *error)
{
    const char *root = workspace->config->workspaces_root, *requested_path = *cwd ? cwd : root;
    AUTO_CLOSE int root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    char resolved_root[PATH_MAX];

    if (root_fd < 0 || !read_directory_path(workspace, root_fd, resolved_root))
        return http_error_set(error, 400, "cwd does not exist: %s", requested_path);
    long status = sys_open(root_fd, *cwd ? cwd : ".", O_PATH | O_DIRECTORY, RESOLVE_NO_MAGICLINKS);
    if (status == -ENOENT)
        return http_error_set(error, 400, "cwd does not exist: %s", requested_path);
    if (sys_store_fd(&workspace->directory_fd, status) < 0 ||
        !read_directory_path(workspace, workspace->directory_fd, workspace->path))
        return http_error_set(error, 400, "cwd cannot be resolved: %s", requested_path);
    return path_is_within(workspace->path, resolved_root) ||
           http_error_set(error, 400, "cwd must be within workspaces root: %s", root);
}

static bool is_private_copy_enabled(const struct config *config)
{
    return config->private_root && geteuid() == 0;
}

static bool create_private_copy(struct workspace *workspace, struct stockade_error *error)
{
    const char *root = workspace->config->private_root;

    (void)path_format(workspace->path, "%s/%s", root, workspace->job_id);
    workspace->private_copy_fd = job_directory_create(root, workspace->job_id);
    if (workspace->private_copy_fd < 0)
        return error_set_errno(error, "cannot create a directory in %s", root);
    set_fd_path(workspace, workspace->private_copy_fd);
    workspace->mapping.allow_links = true; /* copy_from_private_directory skips unsafe links */
    return copy_to_private_directory(workspace->directory_fd, workspace->private_copy_fd,
                                     &workspace->manifest, error);
}

bool workspace_open(struct workspace *workspace, const struct config *config, const char *cwd,
                    const char *job_id, struct http_error *error)
{
    struct stockade_error cause;

    *workspace = (struct workspace){
        .config = config,
        .job_id = job_id,
        .directory_fd = -1,
        .private_copy_fd = -1,
        .mapping = {.path = workspace->fd_path, .inside = workspace->path, .writable = true}};
    if (!open_cwd(workspace, cwd, error))
        return false;
    return !is_private_copy_enabled(config) || create_private_copy(workspace, &cause) ||
           http_error_set(error, 500, "workspace prepare failed: %s", cause.message);
}

void workspace_copy_back(struct workspace *workspace, struct http_error *error)
{
    const struct config *config = workspace->config;
    struct stockade_error cause;

    if (workspace->private_copy_fd >= 0 &&
        !copy_from_private_directory(workspace->private_copy_fd, workspace->directory_fd,
                                     &workspace->manifest, config->owner_uid, config->owner_gid,
                                     &cause))
        http_error_set(error, 500, "workspace sync-back failed: %s", cause.message);
}

void workspace_close(struct workspace *workspace)
{
    const struct config *config = workspace->config;

    if (workspace->private_copy_fd >= 0 &&
        !job_directory_remove(config->private_root, workspace->job_id))
        stockade_log(&config->log, STOCKADE_LOG_ERROR, "cannot remove %s: %m", workspace->path);
    sys_close(&workspace->private_copy_fd);
    sys_close(&workspace->directory_fd);
    free(workspace->manifest.fingerprints);
}

void workspace_remove_orphaned_copies(const struct config *config)
{
    if (is_private_copy_enabled(config))
        job_directory_remove_orphans(config->private_root);
}
