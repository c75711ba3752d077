/* Fuzzes discovery's parsers of wrapper scripts, ELF files and the dynamic loader's cache. */
#include <sys/mman.h>
#include <unistd.h>

#include "profile/discovery/elf_file.h"
#include "profile/discovery/loader_cache.h"
#include "profile/discovery/wrapper.h"
#include "tests/fuzz/fuzz.h"

static void require_absolute_paths(const struct string_list *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        REQUIRE(paths->items[i][0] == '/');
}

static void check_wrapper(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    struct wrapper wrapper;

    REQUIRE(text);
    if (strncmp(text, "#!", 2) == 0) {
        wrapper_parse(&wrapper, "/bin/tool", text, (const char *[]){"PATH=/bin", nullptr});
        require_absolute_paths(&wrapper.paths);
        REQUIRE(!wrapper.is_simple || wrapper.command.items[0][0] == '/');
        wrapper_free(&wrapper);
    }
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    STRING_LIST_CLEANUP struct string_list libraries = {};
    int fd = memfd_create("input", MFD_CLOEXEC);
    struct loader_cache cache;
    struct elf_file file;
    char path[32];

    check_wrapper(data, size);
    REQUIRE(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    REQUIRE(elf_file_read(&file, path) || file.needed.count == 0);
    (void)elf_is_version_missing(path, "libc.so.6", path);
    elf_file_free(&file);

    loader_cache_open(&cache, path);
    loader_cache_list_paths(&cache, &libraries);
    require_absolute_paths(&libraries);
    (void)loader_cache_find_library(&cache, "libc.so.6");
    loader_cache_close(&cache);
    (void)close(fd);
    return 0;
}
