#include "lib/filesystem/scratch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>

#include "common/arithmetic.h"
#include "common/error.h"
#include "common/tree.h"
#include "lib/child/scratch_directories.h"
#include "lib/sandbox/init_process.h"

/* The tmpfs has one inode for each 4 KiB, plus these for the mount points. */
static constexpr uint64_t EXTRA_INODES = 1024;
static constexpr uint64_t MAX_TMPFS_BYTES = (uint64_t)1 << 42;

static struct tmpfs_options format_tmpfs_options(uint64_t size_bytes)
{
    struct tmpfs_options options;

    size_bytes = min_u64(size_bytes, MAX_TMPFS_BYTES);
    (void)snprintf(options.size, sizeof options.size, "%" PRIu64, size_bytes);
    (void)snprintf(options.inode_count, sizeof options.inode_count, "%" PRIu64,
                   size_bytes / 4096 + EXTRA_INODES);
    return options;
}

void scratch_set_initial_size(struct sandbox *sandbox, uint64_t size_bytes)
{
    sandbox->scratch_bytes = size_bytes;
    sandbox->config.scratch_options = format_tmpfs_options(size_bytes);
}

static long reconfigure_tmpfs(int context_fd, uint64_t size_bytes)
{
    const struct tmpfs_options options = format_tmpfs_options(size_bytes);

    TRY(SYS(fsconfig, context_fd, FSCONFIG_SET_STRING, "size", options.size));
    TRY(SYS(fsconfig, context_fd, FSCONFIG_SET_STRING, "nr_inodes", options.inode_count));
    return SYS(fsconfig, context_fd, FSCONFIG_CMD_RECONFIGURE);
}

bool scratch_resize(struct sandbox *sandbox, uint64_t size_bytes, struct stockade_error *error)
{
    if (size_bytes == sandbox->scratch_bytes || sandbox->host_scratch_path)
        return true;
    if (!init_wait_for_first_stage(sandbox, error))
        return false;
    sandbox->scratch_bytes = size_bytes;
    return check_status(reconfigure_tmpfs(sandbox->shared.scratch_context_fd, size_bytes)) ||
           error_set_errno(error, "cannot set the size of the scratch space");
}

bool scratch_create_host_directory(struct sandbox *sandbox, struct stockade_error *error)
{
    const struct slot *slot = sandbox->slot;
    char *path = nullptr;

    if (sandbox_has_layer(sandbox, STOCKADE_LAYER_MOUNT))
        return true;
    if (asprintf(&path, "%s/%u" BOX_PATH, sandbox->host->state_directory, slot->index) < 0)
        return error_set_errno(error, "cannot format the path of the scratch directory");
    sandbox->host_scratch_path = path;
    return (tree_remove(slot->directory_fd, BOX_NAME) &&
            check_status(scratch_create_directory(&sandbox->config, slot->directory_fd, BOX_NAME,
                                                  0700, &sandbox->shared.box_fd))) ||
           error_set_errno(error, "cannot create the scratch directory %s", path);
}

void scratch_remove_host_directory(struct sandbox *sandbox)
{
    /* After a failure, the slot's next run retries the removal, and starts only if it succeeds. */
    if (sandbox->host_scratch_path && !tree_remove(sandbox->slot->directory_fd, BOX_NAME))
        stockade_log(sandbox->host->log, STOCKADE_LOG_ERROR, "cannot remove %s",
                     sandbox->host_scratch_path);
    free(sandbox->host_scratch_path);
    sandbox->host_scratch_path = nullptr;
}
