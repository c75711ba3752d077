#include "profile/discovery/loader_cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/path.h"
#include "common/sys.h"

static constexpr char MAGIC[] = "glibc-ld.so.cache1.1";
/* Before glibc 2.32, the file started with a table in an older format. */
static constexpr char OLD_MAGIC[] = "ld.so-1.7.0";

/* The flags of an entry for a glibc library of this architecture. */
#ifdef __x86_64__
static constexpr int32_t NATIVE_LIBRARY_FLAGS = 0x0303;
#else
static constexpr int32_t NATIVE_LIBRARY_FLAGS = 0x0a03;
#endif
static constexpr size_t OLD_HEADER_SIZE = 16;
static constexpr size_t OLD_ENTRY_SIZE = 12;

struct cache_header {
    char magic[sizeof MAGIC - 1];
    uint32_t entry_count;
    uint32_t unused[6];
};

struct cache_entry {
    int32_t flags;
    uint32_t name_offset, path_offset, os_version;
    uint64_t hardware_capabilities;
};

/* The offset of the current-format table, which is aligned to 8 bytes after any old one. */
static size_t find_table_offset(const char *bytes)
{
    uint32_t old_entry_count = 0;

    if (memcmp(bytes, OLD_MAGIC, strlen(OLD_MAGIC)) != 0)
        return 0;
    memcpy(&old_entry_count, bytes + OLD_HEADER_SIZE - sizeof old_entry_count,
           sizeof old_entry_count);
    return (OLD_HEADER_SIZE + old_entry_count * OLD_ENTRY_SIZE + 7) & ~(size_t)7;
}

void loader_cache_open(struct loader_cache *cache, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat metadata;

    *cache = (struct loader_cache){};
    if (fd < 0 || fstat(fd, &metadata) < 0 ||
        (size_t)metadata.st_size < sizeof(struct cache_header))
        return;
    /* ldconfig replaces the file with rename, so the mapped file is never truncated. */
    void *mapping = mmap(nullptr, (size_t)metadata.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (mapping == MAP_FAILED)
        return;
    cache->mapping = mapping;
    cache->mapping_size = (size_t)metadata.st_size;

    size_t offset = find_table_offset(mapping);
    if (offset > cache->mapping_size - sizeof(struct cache_header))
        return;
    cache->table = (const char *)mapping + offset;
    cache->table_size = cache->mapping_size - offset;
    const struct cache_header *header = (const void *)cache->table;
    if (memcmp(header->magic, MAGIC, sizeof header->magic) == 0 &&
        header->entry_count <= (cache->table_size - sizeof *header) / sizeof(struct cache_entry))
        cache->entry_count = header->entry_count;
}

void loader_cache_close(struct loader_cache *cache)
{
    if (cache->mapping)
        (void)munmap(cache->mapping, cache->mapping_size);
    *cache = (struct loader_cache){};
}

static const struct cache_entry *get_entry(const struct loader_cache *cache, size_t index)
{
    return (const struct cache_entry *)(cache->table + sizeof(struct cache_header)) + index;
}

/* Returns "" if the string at offset is not terminated within the file. */
static const char *get_string(const struct loader_cache *cache, uint32_t offset)
{
    bool is_terminated = offset < cache->table_size &&
                         memchr(cache->table + offset, '\0', cache->table_size - offset);
    return is_terminated ? cache->table + offset : "";
}

const char *loader_cache_find_library(const struct loader_cache *cache, const char *name)
{
    for (size_t i = 0; i < cache->entry_count; i++) {
        const struct cache_entry *entry = get_entry(cache, i);

        if (entry->flags == NATIVE_LIBRARY_FLAGS && !entry->hardware_capabilities &&
            strcmp(get_string(cache, entry->name_offset), name) == 0)
            return get_string(cache, entry->path_offset);
    }
    return nullptr;
}

static bool is_system_library(const char *path)
{
    path += strncmp(path, "/usr/", strlen("/usr/")) == 0 ? strlen("/usr") : 0;
    return path_is_within(path, "/lib") || path_is_within(path, "/lib64");
}

static bool is_library_directory(const char *directory)
{
    const char *name = basename(directory);

    return strcmp(name, "lib") == 0 || strcmp(name, "lib64") == 0 || strstr(name, "-linux-");
}

void loader_cache_list_paths(const struct loader_cache *cache, struct string_list *paths)
{
    char directory[PATH_MAX];

    for (size_t i = 0; i < cache->entry_count; i++) {
        const struct cache_entry *entry = get_entry(cache, i);
        const char *path = get_string(cache, entry->path_offset);

        if (entry->flags == NATIVE_LIBRARY_FLAGS && *path == '/' && !is_system_library(path) &&
            path_format(directory, "%.*s", (int)(basename(path) - path - 1), path))
            string_list_add(paths, is_library_directory(directory) ? directory : path);
    }
}
