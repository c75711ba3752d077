#include "lib/filesystem/disk_usage.h"

#include <errno.h>
#include <sys/statvfs.h>

#include "common/arithmetic.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/tree.h"
#include "lib/filesystem/deleted_files.h"
#include "lib/filesystem/mapping_list.h"
#include "lib/streams/output_file.h"

/* Every directory entry counts as at least this much. */
static constexpr uint64_t MIN_ENTRY_BYTES = 4096;
/* The delay between two scans is the minimum plus this multiple of the last scan's duration. */
static constexpr uint64_t MIN_SCAN_INTERVAL_NS = 20 * NS_PER_MS;
static constexpr uint64_t SCAN_BACKOFF_FACTOR = 20;

struct disk_scan {
    struct disk_totals totals;
    uint64_t output_limit_bytes;
    const char *root_path; /* of the tree that is being scanned */
    dev_t scratch_device;
    /* Set only for the initial scan, which also rejects files that must not be writable. */
    const struct stockade_request *request;
    struct stockade_error *error;
};

/* A write through a shared memory mapping does not clear these bits. */
static bool is_set_id_file(mode_t mode)
{
    return S_ISREG(mode) && ((mode & S_ISUID) || ((mode & S_ISGID) && (mode & S_IXGRP)));
}

/* RLIMIT_FSIZE is one byte above the output limit. */
static bool has_truncated_size(const struct stat *file, uint64_t output_limit_bytes)
{
    return S_ISREG(file->st_mode) && file->st_size > 0 &&
           (uint64_t)file->st_size - 1 == output_limit_bytes;
}

/* Fails with ECANCELED after setting scan->error. */
static bool count_entry(int, const char *name, const struct stat *metadata, void *context)
{
    struct disk_scan *scan = context;

    scan->totals.used_bytes += max_u64((uint64_t)metadata->st_blocks * S_BLKSIZE, MIN_ENTRY_BYTES);
    scan->totals.truncated_file_count += has_truncated_size(metadata, scan->output_limit_bytes);
    if (!scan->request || S_ISDIR(metadata->st_mode))
        return true;
    if (is_set_id_file(metadata->st_mode))
        return error_set(scan->error, "%s cannot be writable: it contains the set-id file %s",
                         scan->root_path, name) ||
               fail_with_errno(ECANCELED);
    return require_unprotected_file(scan->request, metadata, scan->root_path, scan->error) ||
           fail_with_errno(ECANCELED);
}

static bool scan_host_paths(const struct sandbox *sandbox, struct disk_scan *scan)
{
    FOR_EACH_WRITABLE_MAPPING (mapping, &sandbox->shared.request_mappings) {
        scan->root_path = mapping->host_path;
        if (!tree_walk_with_root(mapping->path_fd, count_entry, scan))
            return false;
    }
    if (!sandbox->host_scratch_path)
        return true;
    scan->root_path = sandbox->host_scratch_path;
    return tree_walk_with_root(sandbox->shared.box_fd, count_entry, scan);
}

/* Also sets usage->is_host_disk_full. */
static uint64_t measure_free_bytes(struct disk_usage *usage, int fd)
{
    struct statvfs file_system;

    if (fstatvfs(fd, &file_system) < 0 || file_system.f_blocks == 0)
        return 0;
    usage->is_host_disk_full |=
        file_system.f_bavail == 0 || (file_system.f_files > 0 && file_system.f_ffree == 0);
    return (uint64_t)file_system.f_bfree * file_system.f_frsize;
}

static uint64_t measure_host_free_bytes(struct disk_usage *usage, const struct sandbox *sandbox)
{
    uint64_t free_bytes = 0;

    FOR_EACH_WRITABLE_MAPPING (mapping, &sandbox->shared.request_mappings)
        free_bytes += measure_free_bytes(usage, mapping->path_fd);
    if (sandbox->host_scratch_path)
        free_bytes += measure_free_bytes(usage, sandbox->shared.box_fd);
    return free_bytes;
}

bool disk_usage_start(struct disk_usage *usage, const struct sandbox *sandbox,
                      const struct stockade_request *request, struct stockade_error *error)
{
    struct disk_scan scan = {
        .output_limit_bytes = sandbox->config.launch.limits.output_bytes,
        .request = request,
        .error = error,
    };

    for (size_t i = 0; i < request->copy_in_count; i++) {
        struct stat metadata;
        if (fstatat(sandbox->shared.box_fd, request->copy_in[i].name, &metadata, 0) == 0)
            usage->truncated_input_count += has_truncated_size(&metadata, scan.output_limit_bytes);
    }
    usage->has_host_paths = sandbox->host_scratch_path != nullptr;
    FOR_EACH_WRITABLE_MAPPING (mapping, &sandbox->shared.request_mappings) {
        usage->has_host_paths = true;
        if (!mapping->is_directory && !S_ISREG(mapping->mode))
            return error_set(error,
                             "%s cannot be writable: it is not a directory or a regular file",
                             mapping->host_path);
    }
    if (!usage->has_host_paths)
        return true;
    if (!scan_host_paths(sandbox, &scan)) {
        if (errno == ELOOP)
            return error_set(error, "%s is more than %u directories deep", scan.root_path,
                             TREE_MAX_WALK_DEPTH);
        return errno != ECANCELED && error_set_errno(error, "cannot scan %s", scan.root_path);
    }
    usage->initial = scan.totals;
    usage->host_free_bytes = measure_host_free_bytes(usage, sandbox);
    return true;
}

static bool sample_host_paths(struct disk_usage *usage, const struct sandbox *sandbox,
                              bool is_final, struct stockade_error *error)
{
    const struct stockade_limits *limits = &sandbox->config.launch.limits;
    uint64_t start_ns = get_monotonic_ns();
    uint64_t free_bytes = measure_host_free_bytes(usage, sandbox);
    struct disk_scan scan = {.output_limit_bytes = limits->output_bytes};

    /* A scan of a large tree is slow. It is made early only if the free space has dropped by more
     * than the program may still add. */
    bool may_exceed_limit = saturating_subtract(usage->host_free_bytes, free_bytes) >
                            saturating_subtract(limits->scratch_bytes, usage->added_bytes);
    if (!is_final && !may_exceed_limit && start_ns < usage->next_scan_ns)
        return true;
    if (!scan_host_paths(sandbox, &scan)) {
        if (errno != ELOOP && errno != EACCES)
            return error_set_errno(error, "cannot scan %s", scan.root_path);
        /* A subtree that the program made too deep or unreadable could have any size. */
        scan.totals.used_bytes = UINT64_MAX;
    }
    uint64_t used_bytes = scan.totals.used_bytes;
    if (!is_final && sandbox_has_layer(sandbox, STOCKADE_LAYER_CGROUP))
        used_bytes = saturating_add(used_bytes, measure_deleted_files(sandbox));
    usage->added_bytes = saturating_subtract(used_bytes, usage->initial.used_bytes);
    usage->is_over_limit |= usage->added_bytes > limits->scratch_bytes;
    usage->has_truncated_file |=
        scan.totals.truncated_file_count > usage->initial.truncated_file_count;
    usage->host_free_bytes = free_bytes;
    usage->next_scan_ns =
        start_ns + MIN_SCAN_INTERVAL_NS + SCAN_BACKOFF_FACTOR * (get_monotonic_ns() - start_ns);
    return true;
}

/* Skips mount points, whose files are on other devices. */
static bool count_scratch_entry(int parent_fd, const char *name, const struct stat *metadata,
                                void *context)
{
    const struct disk_scan *scan = context;

    return metadata->st_dev != scan->scratch_device ||
           count_entry(parent_fd, name, metadata, context);
}

static bool sample_scratch(struct disk_usage *usage, const struct sandbox *sandbox, bool is_final,
                           struct stockade_error *error)
{
    struct disk_scan scan = {.output_limit_bytes = sandbox->config.launch.limits.output_bytes};
    int root_fd = sandbox->shared.root_fd;
    struct statvfs file_system = {};
    struct stat root = {};

    if (fstatvfs(root_fd, &file_system) < 0 || fstat(root_fd, &root) < 0)
        return error_set_errno(error, "cannot measure the scratch space");
    scan.scratch_device = root.st_dev;
    usage->is_scratch_full |= file_system.f_bavail == 0 || file_system.f_ffree == 0;
    /* Most programs write no file. The kernel limits this tmpfs, so a failed scan affects only
     * which verdict the program gets. */
    if (is_final && file_system.f_bfree < file_system.f_blocks)
        (void)tree_walk(root_fd, count_scratch_entry, &scan);
    usage->has_truncated_file |= scan.totals.truncated_file_count > usage->truncated_input_count;
    return true;
}

bool disk_usage_sample(struct disk_usage *usage, const struct sandbox *sandbox, bool is_final,
                       struct stockade_error *error)
{
    return (sandbox->host_scratch_path || sample_scratch(usage, sandbox, is_final, error)) &&
           (!usage->has_host_paths || sample_host_paths(usage, sandbox, is_final, error));
}
