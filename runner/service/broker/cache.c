#include "service/broker/cache.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/path.h"
#include "common/sys.h"
#include "service/broker/job_directory.h"
#include "service/shared/allocation.h"
#include "service/shared/broker_protocol.h"
#include "service/shared/file_io.h"

static void set_entry_paths(struct cache_entry *entry, const struct config *config,
                            const char *name)
{
    (void)path_format(entry->directory_path, "%s/%s", config->cache_directory, name);
    (void)path_format(entry->source_path, "%s/main.c", entry->directory_path);
    (void)path_format(entry->binary_path, "%s/main", entry->directory_path);
}

/* Renames the entry first, so that a partly removed one is never opened. Fails if it is in use. */
static bool evict_entry(const struct config *config, const char *key)
{
    AUTO_FREE char *path = format_string("%s/%s", config->cache_directory, key);
    AUTO_CLOSE int directory_fd = open(path, OPEN_DIRECTORY_FLAGS);
    char id[UUID_SIZE];

    uuid_generate(id, NO_INSTANCE);
    AUTO_FREE char *temporary_path = format_string("%s/%s", config->cache_directory, id);
    return directory_fd >= 0 && flock(directory_fd, LOCK_EX | LOCK_NB) == 0 &&
           rename(path, temporary_path) == 0 && job_directory_remove(config->cache_directory, id);
}

static bool is_valid_entry(int directory_fd, const char *source, size_t source_size)
{
    AUTO_CLOSE int source_fd = openat(directory_fd, "main.c", O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    size_t stored_size;
    AUTO_FREE char *stored_source = read_regular_file(source_fd, source_size, &stored_size);
    struct stat binary;

    return stored_source && stored_size == source_size &&
           !memcmp(stored_source, source, source_size) &&
           fstatat(directory_fd, "main", &binary, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISREG(binary.st_mode) && binary.st_size > 0;
}

/* The directory's mtime is the time of last use. UTIME_NOW is too coarse to order two uses that are
 * close together. */
static bool update_last_use(int directory_fd)
{
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                               ns_to_timespec(get_clock_ns(CLOCK_REALTIME))};

    return futimens(directory_fd, times) == 0;
}

bool cache_open_entry(struct cache_entry *entry, const struct config *config, const char *key,
                      const char *source, size_t source_size)
{
    set_entry_paths(entry, config, key);
    entry->directory_fd = open(entry->directory_path, OPEN_DIRECTORY_FLAGS);
    if (entry->directory_fd < 0)
        return false;
    if (flock(entry->directory_fd, LOCK_SH) == 0 &&
        is_valid_entry(entry->directory_fd, source, source_size) &&
        update_last_use(entry->directory_fd))
        return true;
    sys_close(&entry->directory_fd);
    evict_entry(config, key);
    return false;
}

bool cache_stage_entry(struct cache_entry *entry, const struct config *config, const char *source,
                       size_t source_size, struct http_error *error)
{
    char id[UUID_SIZE];

    uuid_generate(id, NO_INSTANCE);
    set_entry_paths(entry, config, id);
    entry->directory_fd = job_directory_create(config->cache_directory, id);
    if (entry->directory_fd < 0)
        return http_error_set_errno(error, "cannot write to the cache %s", config->cache_directory);
    memcpy(entry->staging_id, id, UUID_SIZE);
    AUTO_CLOSE int source_fd =
        openat(entry->directory_fd, "main.c", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return (source_fd >= 0 && check_status(sys_write_all(source_fd, source, source_size))) ||
           http_error_set_errno(error, "cannot write %s", entry->source_path);
}

bool cache_commit_entry(struct cache_entry *entry, const struct config *config, const char *key,
                        struct http_error *error)
{
    AUTO_FREE char *final_path = format_string("%s/%s", config->cache_directory, key);
    AUTO_CLOSE int binary_fd =
        openat(entry->directory_fd, "main", O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

    /* The source needs no fsync, because an entry whose source differs is never used. */
    if (binary_fd < 0 || fchmod(binary_fd, 0755) < 0 || fsync(binary_fd) < 0 ||
        !update_last_use(entry->directory_fd))
        return http_error_set_errno(error, "cannot store %s", entry->binary_path);
    /* If a concurrent request has committed the same key, this one runs its staged binary. */
    if (rename(entry->directory_path, final_path) == 0) {
        entry->staging_id[0] = '\0';
        set_entry_paths(entry, config, key);
    }
    return true;
}

void cache_close_entry(struct cache_entry *entry, const struct config *config)
{
    if (entry->staging_id[0])
        job_directory_remove(config->cache_directory, entry->staging_id);
    sys_close(&entry->directory_fd);
}

struct entry_usage {
    char key[CACHE_KEY_SIZE];
    uint64_t last_use_ns, binary_size;
};

static int is_cache_key(const struct dirent *entry)
{
    return strlen(entry->d_name) == CACHE_KEY_SIZE - 1 &&
           strspn(entry->d_name, "0123456789abcdef") == CACHE_KEY_SIZE - 1;
}

static struct entry_usage *list_entries(const struct config *config, size_t *entry_count)
{
    AUTO_FREE struct dirent **names = nullptr;
    int name_count = scandir(config->cache_directory, &names, is_cache_key, nullptr);
    struct entry_usage *entries =
        allocate_zeroed((name_count > 0 ? name_count : 1) * sizeof *entries);

    *entry_count = 0;
    for (int i = 0; i < name_count; i++) {
        struct stat directory, binary;
        struct cache_entry entry;
        set_entry_paths(&entry, config, names[i]->d_name);
        if (stat(entry.directory_path, &directory) == 0) {
            struct entry_usage *usage = &entries[(*entry_count)++];
            memcpy(usage->key, names[i]->d_name, CACHE_KEY_SIZE);
            usage->last_use_ns = timespec_to_ns(directory.st_mtim);
            usage->binary_size = stat(entry.binary_path, &binary) == 0 ? binary.st_size : 0;
        }
        free(names[i]);
    }
    return entries;
}

size_t cache_count_entries(const struct config *config)
{
    size_t entry_count;

    free(list_entries(config, &entry_count));
    return entry_count;
}

static int compare_last_use(const void *left, const void *right)
{
    const struct entry_usage *a = left, *b = right;

    return (a->last_use_ns > b->last_use_ns) - (a->last_use_ns < b->last_use_ns);
}

void cache_enforce_limits(const struct config *config)
{
    size_t entry_count;
    AUTO_FREE struct entry_usage *entries = list_entries(config, &entry_count);
    uint64_t total_size = 0, max_size = config->cache_max_mib * MIB;
    int64_t remaining_count = entry_count;

    for (size_t i = 0; i < entry_count; i++) {
        /* An entry that can never fit is evicted first, so that it displaces no other. */
        if (entries[i].binary_size > max_size)
            entries[i].last_use_ns = 0;
        total_size += entries[i].binary_size;
    }
    qsort(entries, entry_count, sizeof *entries, compare_last_use);
    for (size_t i = 0; i < entry_count; i++) {
        if (remaining_count <= config->cache_max_entries && total_size <= max_size)
            break;
        if (evict_entry(config, entries[i].key)) {
            remaining_count--;
            total_size -= entries[i].binary_size;
        }
    }
}

void cache_remove_orphaned_entries(const struct config *config)
{
    job_directory_remove_orphans(config->cache_directory);
}
