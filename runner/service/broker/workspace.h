/* The working directory of JOB_EXEC. It is opened once, validated, and from then on used only by
 * descriptor, so it cannot be replaced after the validation. */
#pragma once

#include <limits.h>

#include "service/broker/private_copy.h"
#include "service/shared/config.h"
#include "service/shared/http_error.h"

struct workspace {
    const struct config *config;
    const char *job_id;
    int directory_fd;
    int private_copy_fd; /* -1 if the command runs in the directory itself */
    struct copy_manifest manifest;

    /* The directory in which the command runs: it is mounted from fd_path to path. */
    struct stockade_path mapping;
    char fd_path[32], path[PATH_MAX];
};

/* An empty cwd means the workspaces root. Call workspace_close even if this fails. */
[[nodiscard]] bool workspace_open(struct workspace *workspace, const struct config *config,
                                  const char *cwd, const char *job_id, struct http_error *error);

/* Does nothing without a private copy. Sets error if any file could not be copied. */
void workspace_copy_back(struct workspace *workspace, struct http_error *error);
void workspace_close(struct workspace *workspace);

/* Removes the private copies of instances that were killed. */
void workspace_remove_orphaned_copies(const struct config *config);
