#include "lib/filesystem/copies.h"

#include <errno.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/arithmetic.h"
#include "common/error.h"
#include "common/sys.h"
#include "lib/filesystem/scratch.h"
#include "lib/sandbox/init_process.h"
#include "lib/streams/output_file.h"

static constexpr uint64_t TMPFS_BLOCK_SIZE = 4096;

/* The program controls the contents of /box, so no link or mount point there is followed. */
static bool open_in_box(const struct sandbox *sandbox, const char *name, int flags, int *fd)
{
    return check_status(
        sys_store_fd(fd, sys_open(sandbox->shared.box_fd, name, flags,
                                  RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV)));
}

static bool validate_name(const char *name, struct stockade_error *error)
{
    size_t length = strlen(name);
    bool has_parent_component = strcmp(name, "..") == 0 || strncmp(name, "../", 3) == 0 ||
                                strstr(name, "/../") ||
                                (length > 3 && strcmp(name + length - 3, "/..") == 0);

    return (length > 0 && name[0] != '/' && !has_parent_component) ||
           error_set(error, "\"%s\" must name a file within " BOX_PATH, name);
}

static bool copy_file_in(const struct sandbox *sandbox, const struct stockade_copy *copy,
                         struct stockade_error *error)
{
    const struct identity *identity = &sandbox->config.identity;
    AUTO_CLOSE int source_fd = open(copy->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    AUTO_CLOSE int destination_fd = -1;
    struct stat metadata = {};

    return (source_fd >= 0 && fstat(source_fd, &metadata) == 0 &&
            open_in_box(sandbox, copy->name, O_WRONLY | O_CREAT | O_EXCL, &destination_fd) &&
            check_status(sys_copy_data(destination_fd, source_fd, (uint64_t)metadata.st_size)) &&
            fchown(destination_fd, identity->host_uid, identity->host_gid) == 0 &&
            fchmod(destination_fd, metadata.st_mode & 0111 ? 0755 : 0644) == 0) ||
           error_set_errno(error, "cannot copy %s to " BOX_PATH "/%s", copy->path, copy->name);
}

static bool copy_inputs(struct sandbox *sandbox, const struct stockade_request *request,
                        struct stockade_error *error)
{
    uint64_t scratch_bytes = sandbox->config.launch.limits.scratch_bytes;
    struct stat metadata = {};

    for (size_t i = 0; i < request->copy_in_count; i++) {
        const struct stockade_copy *copy = &request->copy_in[i];
        if (!validate_name(copy->name, error))
            return false;
        if (stat(copy->path, &metadata) < 0)
            return error_set_errno(error, "cannot copy in %s", copy->path);
        if (!S_ISREG(metadata.st_mode))
            return error_set(error, "cannot copy in %s: it is not a regular file", copy->path);
        uint64_t block_count =
            ((uint64_t)metadata.st_size + TMPFS_BLOCK_SIZE - 1) / TMPFS_BLOCK_SIZE;
        scratch_bytes = saturating_add(scratch_bytes, block_count * TMPFS_BLOCK_SIZE);
    }
    if (!scratch_resize(sandbox, scratch_bytes, error) ||
        (request->copy_in_count > 0 && !init_wait_for_first_stage(sandbox, error)))
        return false;
    for (size_t i = 0; i < request->copy_in_count; i++)
        if (!copy_file_in(sandbox, &request->copy_in[i], error))
            return false;
    return true;
}

/* The outputs are opened before the run, so that the program cannot redirect them. */
static bool open_outputs(struct copies *copies, const struct stockade_request *request,
                         struct stockade_error *error)
{
    struct stat metadata = {};

    if (request->copy_out_count == 0)
        return true;
    if (!(copies->output_fds = calloc(request->copy_out_count, sizeof *copies->output_fds)))
        return error_set_errno(error, "cannot prepare the copies");
    for (size_t i = 0; i < request->copy_out_count; i++) {
        const struct stockade_copy *copy = &request->copy_out[i];
        if (!validate_name(copy->name, error) ||
            (copies->output_fds[i] = stockade_open_output(copy->path, O_NONBLOCK, error)) < 0)
            return false;
        copies->output_count++;
        if (fstat(copies->output_fds[i], &metadata) < 0)
            return error_set_errno(error, "cannot write to %s", copy->path);
        if (!S_ISREG(metadata.st_mode) && !is_null_device(&metadata))
            return error_set(error, "cannot copy out to %s: it is not a regular file", copy->path);
        if (!require_unprotected_file(request, &metadata, copy->path, error))
            return false;
    }
    return true;
}

bool copies_prepare(struct copies *copies, struct sandbox *sandbox,
                    const struct stockade_request *request, struct stockade_error *error)
{
    return copy_inputs(sandbox, request, error) && open_outputs(copies, request, error);
}

static bool copy_file_out(struct copies *copies, const struct sandbox *sandbox, const char *name,
                          int destination_fd)
{
    AUTO_CLOSE int source_fd = -1;
    struct stat metadata = {};

    if (ftruncate(destination_fd, 0) < 0 && errno != EINVAL)
        return false;
    /* If the program left anything but a readable regular file, the output stays empty. */
    if (!open_in_box(sandbox, name, O_RDONLY | O_NONBLOCK, &source_fd))
        return errno != EMFILE && errno != ENFILE && errno != ENOMEM && errno != EIO;
    if (fstat(source_fd, &metadata) < 0)
        return false;
    if (!S_ISREG(metadata.st_mode))
        return true;

    /* A sparse file can be far larger than the scratch space. */
    uint64_t file_bytes = (uint64_t)metadata.st_size;
    uint64_t max_bytes =
        min_u64(sandbox->config.launch.limits.output_bytes, sandbox->scratch_bytes);
    copies->is_output_truncated |= file_bytes > max_bytes;
    return check_status(sys_copy_data(destination_fd, source_fd, min_u64(file_bytes, max_bytes)));
}

bool copies_write_outputs(struct copies *copies, const struct sandbox *sandbox,
                          const struct stockade_request *request, struct stockade_error *error)
{
    for (size_t i = 0; i < copies->output_count; i++) {
        const struct stockade_copy *copy = &request->copy_out[i];
        if (!copy_file_out(copies, sandbox, copy->name, copies->output_fds[i]))
            return error_set_errno(error, "cannot copy " BOX_PATH "/%s to %s", copy->name,
                                   copy->path);
    }
    return true;
}

void copies_close(struct copies *copies)
{
    for (size_t i = 0; i < copies->output_count; i++)
        sys_close(&copies->output_fds[i]);
    free(copies->output_fds);
}
