/* Reads the dynamic loader's cache: the libraries that ldconfig has registered. */
#pragma once

#include <stdint.h>

#include "common/string_list.h"

static constexpr char LOADER_CACHE_PATH[] = "/etc/ld.so.cache";

struct loader_cache {
    void *mapping; /* nullptr if the host has no cache */
    size_t mapping_size;
    const char *table; /* the header within mapping; string offsets are relative to it */
    size_t table_size;
    uint32_t entry_count;
};

/* If the file is missing or not in glibc's format, cache has no entries. The loader ignores such a
 * file too. */
void loader_cache_open(struct loader_cache *cache, const char *path);
void loader_cache_close(struct loader_cache *cache);

/* The path of the library called name for this architecture, or nullptr. */
const char *loader_cache_find_library(const struct loader_cache *cache, const char *name);

/* Adds the paths to expose for the cached libraries outside /lib and /usr/lib: the directory if it
 * has a conventional library directory name, and otherwise only the library, because other files
 * in that directory may be private. */
void loader_cache_list_paths(const struct loader_cache *cache, struct string_list *paths);
