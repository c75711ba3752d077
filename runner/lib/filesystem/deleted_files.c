#include "lib/filesystem/deleted_files.h"

#include <stdio.h>

#include "common/macros.h"
#include "common/sys.h"
#include "common/tree.h"
#include "lib/filesystem/mapping_list.h"
#include "lib/layers/cgroup/control_files.h"

struct deleted_files {
    const struct sandbox *sandbox;
    ino_t counted_inodes[256]; /* so that a file with several descriptors counts once */
    size_t counted_inode_count;
    uint64_t total_bytes;
};

/* name is a link in /proc/PID/fd or /proc/PID/map_files. */
static bool count_deleted_file(int parent_fd, const char *name, const struct stat *, void *context)
{
    struct deleted_files *files = context;
    struct stat metadata;
    bool should_count = false;

    if (fstatat(parent_fd, name, &metadata, 0) < 0 || !S_ISREG(metadata.st_mode) ||
        metadata.st_nlink > 0)
        return true;
    FOR_EACH_WRITABLE_MAPPING (mapping, &files->sandbox->shared.request_mappings)
        should_count |= mapping->device == metadata.st_dev;
    for (size_t i = 0; i < files->counted_inode_count; i++)
        should_count &= files->counted_inodes[i] != metadata.st_ino;
    /* The caller may have passed a deleted file as standard input. */
    if (!should_count || metadata.st_ino == files->sandbox->stdin_inode)
        return true;
    if (files->counted_inode_count < ARRAY_SIZE(files->counted_inodes))
        files->counted_inodes[files->counted_inode_count++] = metadata.st_ino;
    files->total_bytes += (uint64_t)metadata.st_blocks * S_BLKSIZE;
    return true;
}

static bool count_thread_files(pid_t thread_id, void *context)
{
    static const char *const directories[] = {"fd", "map_files"};
    struct deleted_files *files = context;
    char path[48];

    for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
        (void)snprintf(path, sizeof path, "%d/%s", thread_id, directories[i]);
        AUTO_CLOSE int directory_fd =
            openat(files->sandbox->config.host.proc_fd, path, O_PATH | O_CLOEXEC);
        if (directory_fd >= 0)
            (void)tree_walk(directory_fd, count_deleted_file, files); /* the thread may exit */
    }
    return true;
}

uint64_t measure_deleted_files(const struct sandbox *sandbox)
{
    struct deleted_files files = {.sandbox = sandbox};

    cgroup_visit_threads(&sandbox->slot->cgroup, count_thread_files, &files);
    return files.total_bytes;
}
