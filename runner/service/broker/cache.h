/* The compile cache. Each entry is a directory, named with its key, that contains main.c and main.
 * No workload can access it.
 *
 * An entry is staged under a temporary name, flushed and then renamed, so it is either complete or
 * absent even if the service is killed. An open entry is locked with flock, so several instances
 * can share one cache.
 */
#pragma once

#include <limits.h>

#include "service/shared/config.h"
#include "service/shared/http_error.h"
#include "service/shared/uuid.h"

static constexpr char CACHE_FORMAT[] = "stockaded-cache-1"; /* an input of every key */

/* Initialize directory_fd to -1, and the other fields to zero. */
struct cache_entry {
    int directory_fd;
    char staging_id[UUID_SIZE]; /* the temporary name; empty unless the entry is staged */
    char directory_path[PATH_MAX], source_path[PATH_MAX], binary_path[PATH_MAX];
};

/* Returns false on a miss. An entry whose source differs or whose binary is empty is evicted. */
[[nodiscard]] bool cache_open_entry(struct cache_entry *entry, const struct config *config,
                                    const char *key, const char *source, size_t source_size);

/* Creates a staged entry that contains source. The caller then writes entry->binary_path. */
[[nodiscard]] bool cache_stage_entry(struct cache_entry *entry, const struct config *config,
                                     const char *source, size_t source_size,
                                     struct http_error *error);
[[nodiscard]] bool cache_commit_entry(struct cache_entry *entry, const struct config *config,
                                      const char *key, struct http_error *error);

/* Unlocks the entry, and removes it if it is still staged. */
void cache_close_entry(struct cache_entry *entry, const struct config *config);

size_t cache_count_entries(const struct config *config);

/* Evicts the least recently used entries until their count and size are within the limits. */
void cache_enforce_limits(const struct config *config);

/* Removes the staged entries of instances that were killed. */
void cache_remove_orphaned_entries(const struct config *config);
