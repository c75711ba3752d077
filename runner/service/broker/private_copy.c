#include "service/broker/private_copy.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/arithmetic.h"
#include "common/error.h"
#include "common/sys.h"
#include "common/tree.h"
#include "service/broker/job_directory.h"
#include "service/shared/allocation.h"
#include "service/shared/units.h"
#include "service/shared/uuid.h"

static constexpr int MAX_DEPTH = 100;
static constexpr size_t MAX_ENTRIES = 1'000'000;
static constexpr size_t MAX_TOTAL_GIB = 4;
static constexpr mode_t PERMISSION_BITS = 0777;

struct copy_state {
    bool is_copy_back;
    uid_t uid; /* uid and gid are -1, which leaves the owner unchanged, unless is_copy_back */
    gid_t gid;
    struct copy_manifest *manifest;
    size_t entry_count;
    uint64_t total_size;
    bool is_limit_exceeded;
    struct stockade_error *error;
};

/* One directory entry that is being copied. */
struct copy_entry {
    int source_directory_fd, destination_directory_fd;
    const char *name;
    int depth; /* 0 for an entry of the root directory */
    uint64_t path_hash;
    struct stat metadata; /* of the source */
};

/* Records errno, unless an earlier failure has been recorded. */
static void record_failure(struct copy_state *copy, const char *context)
{
    if (!error_is_set(copy->error))
        error_set_errno(copy->error, "%s", context);
}

static uint64_t compute_hash(const struct copy_state *copy, const void *data, size_t size)
{
    uint64_t hash;

    crypto_shorthash((unsigned char *)&hash, data, size, copy->manifest->hash_key);
    return hash;
}

static uint64_t compute_fingerprint(const struct copy_state *copy, uint64_t path_hash,
                                    const struct stat *metadata)
{
    uint64_t fields[] = {path_hash,
                         metadata->st_mode,
                         metadata->st_ino,
                         metadata->st_size,
                         metadata->st_mtim.tv_sec,
                         metadata->st_mtim.tv_nsec,
                         metadata->st_ctim.tv_sec,
                         metadata->st_ctim.tv_nsec};

    /* A directory's size and times change with its entries, which have their own fingerprints, so
     * only its path and mode count. */
    return compute_hash(copy, fields,
                        S_ISDIR(metadata->st_mode) ? 2 * sizeof *fields : sizeof fields);
}

static int compare_fingerprints(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

static bool add_to_manifest(struct copy_state *copy, const struct copy_entry *entry)
{
    struct copy_manifest *manifest = copy->manifest;
    struct stat metadata;

    if (fstatat(entry->destination_directory_fd, entry->name, &metadata, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT; /* the entry was skipped */
    if (manifest->count == manifest->capacity) {
        manifest->capacity = 2 * manifest->capacity + 64;
        manifest->fingerprints = abort_if_null(
            reallocarray(manifest->fingerprints, manifest->capacity, sizeof(uint64_t)));
    }
    manifest->fingerprints[manifest->count++] =
        compute_fingerprint(copy, entry->path_hash, &metadata);
    return true;
}

static bool is_unchanged(const struct copy_state *copy, const struct copy_entry *entry)
{
    const struct copy_manifest *manifest = copy->manifest;
    uint64_t fingerprint = compute_fingerprint(copy, entry->path_hash, &entry->metadata);

    return copy->is_copy_back && manifest->count &&
           bsearch(&fingerprint, manifest->fingerprints, manifest->count, sizeof fingerprint,
                   compare_fingerprints);
}

/* Adds added_size to the total. An exceeded limit stops the copy and replaces any earlier error. */
static bool check_limits(struct copy_state *copy, uint64_t added_size)
{
    copy->total_size = saturating_add(copy->total_size, added_size);
    if (copy->entry_count > MAX_ENTRIES)
        error_set(copy->error, "more than %zu files to copy", MAX_ENTRIES);
    else if (copy->total_size > MAX_TOTAL_GIB * 1024 * MIB)
        error_set(copy->error, "more than %zu GiB to copy", MAX_TOTAL_GIB);
    else
        return true;
    copy->is_limit_exceeded = true;
    return false;
}

static bool copy_regular_file(struct copy_state *copy, const struct copy_entry *entry,
                              const char *destination_name)
{
    AUTO_CLOSE int source_fd = openat(entry->source_directory_fd, entry->name,
                                      O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat metadata;

    if (source_fd < 0 || fstat(source_fd, &metadata) < 0 || !S_ISREG(metadata.st_mode) ||
        !check_limits(copy, metadata.st_size))
        return false;
    AUTO_CLOSE int destination_fd = openat(entry->destination_directory_fd, destination_name,
                                           O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return destination_fd >= 0 &&
           check_status(sys_copy_data(destination_fd, source_fd, metadata.st_size)) &&
           fchown(destination_fd, copy->uid, copy->gid) == 0 &&
           fchmod(destination_fd, metadata.st_mode & PERMISSION_BITS) == 0 &&
           futimens(destination_fd, (struct timespec[]){metadata.st_atim, metadata.st_mtim}) == 0;
}

/* Whether target is relative and has at most depth ".." components, all of them at its start. A
 * ".." after a name is rejected, because that name could be a link to any directory of the tree. */
static bool is_contained_link_target(const char *target, int depth)
{
    bool has_descended = false;

    if (*target == '/')
        return false;
    while (*target) {
        size_t length = strcspn(target, "/");
        if (length == 2 && !strncmp(target, "..", 2)) {
            if (has_descended || --depth < 0)
                return false;
        } else if (length != 1 || *target != '.') {
            has_descended = true;
        }
        target += length + strspn(target + length, "/");
    }
    return true;
}

static bool copy_symbolic_link(struct copy_state *copy, const struct copy_entry *entry,
                               const char *destination_name, bool *is_skipped)
{
    int directory_fd = entry->destination_directory_fd;
    char target[PATH_MAX] = "";

    if (readlinkat(entry->source_directory_fd, entry->name, target, sizeof target - 1) < 0)
        return false;
    /* A link must not lead a later reader of the workspace to a file outside it. */
    *is_skipped = copy->is_copy_back && !is_contained_link_target(target, entry->depth);
    return *is_skipped || (symlinkat(target, directory_fd, destination_name) == 0 &&
                           fchownat(directory_fd, destination_name, copy->uid, copy->gid,
                                    AT_SYMLINK_NOFOLLOW) == 0);
}

/* The copy-back creates a temporary name and renames it over the old one, so that it never writes
 * through a symbolic link or a hard link. */
static bool copy_file_or_link(struct copy_state *copy, const struct copy_entry *entry)
{
    int directory_fd = entry->destination_directory_fd;
    char id[UUID_SIZE], temporary_name[sizeof ".stockaded-" + UUID_SIZE];
    const char *name = entry->name;
    bool is_skipped = false;

    if (copy->is_copy_back) {
        uuid_generate(id, NO_INSTANCE);
        (void)snprintf(temporary_name, sizeof temporary_name, ".stockaded-%s", id);
        name = temporary_name;
    }
    bool succeeded = S_ISREG(entry->metadata.st_mode)
                         ? copy_regular_file(copy, entry, name)
                         : copy_symbolic_link(copy, entry, name, &is_skipped);
    if (!copy->is_copy_back || is_skipped)
        return succeeded;
    if (succeeded && renameat(directory_fd, name, directory_fd, entry->name) == 0)
        return true;
    record_failure(copy, entry->name); /* before unlinkat changes errno */
    (void)unlinkat(directory_fd, name, 0);
    return false;
}

static void copy_children(struct copy_state *copy, int source_fd, int destination_fd, int depth,
                          uint64_t parent_path_hash);

static bool copy_directory(struct copy_state *copy, const struct copy_entry *entry)
{
    int parent_fd = entry->destination_directory_fd;
    struct stat existing;

    if (entry->depth == MAX_DEPTH)
        return fail_with_errno(ENAMETOOLONG);
    if (fstatat(parent_fd, entry->name, &existing, AT_SYMLINK_NOFOLLOW) == 0 &&
        !S_ISDIR(existing.st_mode) && unlinkat(parent_fd, entry->name, 0) < 0)
        return false;
    bool is_new = mkdirat(parent_fd, entry->name, 0700) == 0;
    if (!is_new && errno != EEXIST)
        return false;
    AUTO_CLOSE int source_fd =
        openat(entry->source_directory_fd, entry->name, OPEN_DIRECTORY_FLAGS);
    if (source_fd < 0)
        return false;
    AUTO_CLOSE int destination_fd = openat(parent_fd, entry->name, OPEN_DIRECTORY_FLAGS);
    if (destination_fd < 0 || (is_new && fchown(destination_fd, copy->uid, copy->gid) < 0))
        return false;
    if ((is_new || !is_unchanged(copy, entry)) &&
        fchmod(destination_fd, entry->metadata.st_mode & PERMISSION_BITS) < 0)
        return false;
    copy_children(copy, source_fd, destination_fd, entry->depth + 1, entry->path_hash);
    return true;
}

static bool copy_entry(struct copy_state *copy, struct copy_entry *entry)
{
    copy->entry_count++;
    if (!check_limits(copy, 0) ||
        fstatat(entry->source_directory_fd, entry->name, &entry->metadata, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    mode_t mode = entry->metadata.st_mode;
    if (S_ISDIR(mode))
        return copy_directory(copy, entry);
    return !(S_ISREG(mode) || S_ISLNK(mode)) || is_unchanged(copy, entry) ||
           copy_file_or_link(copy, entry);
}

static void copy_children(struct copy_state *copy, int source_fd, int destination_fd, int depth,
                          uint64_t parent_path_hash)
{
    struct copy_entry entry = {.source_directory_fd = source_fd,
                               .destination_directory_fd = destination_fd,
                               .depth = depth};
    AUTO_CLOSE_DIRECTORY DIR *directory = tree_open_directory(source_fd, ".");

    while (directory && !copy->is_limit_exceeded && (entry.name = tree_read_name(directory))) {
        uint64_t hashes[] = {parent_path_hash, compute_hash(copy, entry.name, strlen(entry.name))};
        entry.path_hash = compute_hash(copy, hashes, sizeof hashes);
        bool succeeded =
            copy_entry(copy, &entry) && (copy->is_copy_back || add_to_manifest(copy, &entry));
        /* During the initial copy, another job's copy-back may remove an entry. */
        if (!succeeded && (copy->is_copy_back || errno != ENOENT))
            record_failure(copy, entry.name);
    }
    if (errno) /* from tree_open_directory or tree_read_name, unless an error is already set */
        record_failure(copy, "cannot list a directory");
}

static bool copy_tree(struct copy_state *copy, int source_fd, int destination_fd)
{
    copy->error->message[0] = '\0';
    copy_children(copy, source_fd, destination_fd, 0, 0);
    return !error_is_set(copy->error);
}

bool copy_to_private_directory(int workspace_fd, int private_fd, struct copy_manifest *manifest,
                               struct stockade_error *error)
{
    struct copy_state copy = {.uid = -1, .gid = -1, .manifest = manifest, .error = error};

    crypto_shorthash_keygen(manifest->hash_key);
    return copy_tree(&copy, workspace_fd, private_fd);
}

bool copy_from_private_directory(int private_fd, int workspace_fd, struct copy_manifest *manifest,
                                 uid_t uid, gid_t gid, struct stockade_error *error)
{
    struct copy_state copy = {
        .is_copy_back = true, .uid = uid, .gid = gid, .manifest = manifest, .error = error};

    if (manifest->count)
        qsort(manifest->fingerprints, manifest->count, sizeof *manifest->fingerprints,
              compare_fingerprints);
    return copy_tree(&copy, private_fd, workspace_fd);
}
