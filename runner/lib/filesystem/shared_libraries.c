#include "lib/filesystem/shared_libraries.h"

#include <stdlib.h>
#include <string.h>

#include "common/environment.h"
#include "common/error.h"
#include "common/path.h"
#include "lib/filesystem/mapping_list.h"
#include "lib/filesystem/visibility.h"
#include "profile/discovery/elf_file.h"
#include "profile/discovery/trust.h"

#ifdef __x86_64__
#define MULTIARCH "x86_64-linux-gnu"
#else
#define MULTIARCH "aarch64-linux-gnu"
#endif
#define DEFAULT_DIRECTORIES                                                                        \
    "/lib/" MULTIARCH ":/usr/lib/" MULTIARCH ":/lib64:/usr/lib64:/lib:/usr/lib"

/* Bounds on the work for a hostile file. Beyond them, a loader failure is a runtime-error. */
static constexpr size_t MAX_LIBRARIES = 256;
static constexpr size_t MAX_DIRECTORIES = 32;

struct library_search {
    struct sandbox *sandbox;
    const struct stockade_request *request;
    struct stockade_error *error;
    bool has_failed;
    bool uses_origin;
    bool is_inexact; /* the loader searches directories that are not known here */
    struct string_list variable_directories;  /* LD_LIBRARY_PATH */
    struct string_list inherited_directories; /* DT_RPATH of the files read so far */
    struct string_list names;                 /* of the libraries searched for so far */
    struct string_list files;                 /* the program, then each library that it loads */
};

/* Every profile that exposes glibc's loader also exposes these libraries. */
static bool is_part_of_libc(const char *name)
{
    return strcmp(name, "libc.so.6") == 0 || strcmp(name, "libm.so.6") == 0 ||
           strncmp(name, "ld-linux-", strlen("ld-linux-")) == 0;
}

/* Makes each entry absolute. origin is the file to which $ORIGIN refers. */
static void add_directories(struct library_search *search, const struct string_list *entries,
                            const char *origin, struct string_list *directories)
{
    char directory[PATH_MAX];

    for (size_t i = 0; i < entries->count; i++) {
        const char *entry = entries->items[i];
        const char *variable = entry[0] == '$' && entry[1] == '{' ? "${ORIGIN}" : "$ORIGIN";
        bool is_formatted = false;

        bool has_origin = strncmp(entry, variable, strlen(variable)) == 0;
        search->uses_origin |= has_origin;
        if (has_origin)
            is_formatted = path_format(directory, "%.*s%s", (int)(basename(origin) - origin - 1),
                                       origin, entry + strlen(variable));
        else if (*entry == '/')
            is_formatted = path_format(directory, "%s", entry);
        else
            is_formatted =
                path_format(directory, "%s/%s", search->sandbox->config.launch.workdir, entry);
        /* $LIB and $PLATFORM depend on how the loader was built. */
        if (is_formatted && !strchr(directory, '$') && directories->count < MAX_DIRECTORIES)
            string_list_add(directories, directory);
        else
            search->is_inexact = true;
    }
}

static bool is_library(const char *path)
{
    struct elf_file file = {};
    bool is_valid = strstr(basename(path), ".so") && elf_file_read(&file, path);

    elf_file_free(&file);
    return is_valid;
}

static bool is_copied_in(const struct stockade_request *request, const char *path)
{
    for (size_t i = 0; path_is_within(path, BOX_PATH) && i < request->copy_in_count; i++)
        if (request->copy_in[i].name &&
            strcmp(basename(request->copy_in[i].name), basename(path)) == 0)
            return true;
    return false;
}

/* Mapping a path also maps the links in it, so each must be the compiler's or already visible. */
static bool is_part_of_compiler(struct library_search *search, const char *path)
{
    struct discovery *discovery = &search->sandbox->host->discovery;
    const struct string_list *compiler_paths = &discovery->toolchains.paths.compiler_paths;
    [[gnu::cleanup(trust_free)]] struct trust trust;
    char resolved_path[PATH_MAX];

    trust_init(&trust, search->request);
    if (!discovery_scan_toolchains(discovery, search->request, search->error)) {
        search->has_failed = true;
        return false;
    }
    bool is_compiler_file = trust_resolve_path(&trust, path, resolved_path) > TRUST_NONE &&
                            path_is_within_any(resolved_path, compiler_paths) &&
                            !trust.examined_paths.out_of_memory;
    for (size_t i = 0; is_compiler_file && i < trust.examined_paths.count; i++) {
        const char *examined_path = trust.examined_paths.items[i];

        is_compiler_file = path_is_within_any(examined_path, compiler_paths) ||
                           string_list_contains(&discovery->toolchain_sources, examined_path) ||
                           is_host_path_visible(search->sandbox, examined_path);
    }
    return is_compiler_file;
}

static bool map_path(const struct library_search *search, const char *path)
{
    return mappings_add_untrusted_paths(&search->sandbox->shared.request_mappings,
                                        (const char *[]){path, nullptr}, search->error);
}

/* In PREFIX/bin/../lib, the loader must also be able to enter PREFIX/bin. */
static bool map_library(struct library_search *search, const char *path)
{
    const char *parent_component = strstr(path, "/../");
    char directory[PATH_MAX];

    if (parent_component && path_format(directory, "%.*s", (int)(parent_component - path), path) &&
        is_part_of_compiler(search, directory) && !map_path(search, directory))
        return false;
    return !search->has_failed && map_path(search, path);
}

/* The directories that precede the cache, then the cache's entry, then the default directories. */
static void list_candidates(const struct library_search *search,
                            const struct string_list *directories, const char *name,
                            const char *cached_path, struct string_list *candidates)
{
    STRING_LIST_CLEANUP struct string_list defaults = {};
    char path[PATH_MAX];

    if (strchr(name, '/')) {
        if (*name == '/' ? path_format(path, "%s", name)
                         : path_format(path, "%s/%s", search->sandbox->config.launch.workdir, name))
            string_list_add(candidates, path);
        return;
    }
    for (size_t i = 0; i < directories->count; i++)
        if (path_format(path, "%s/%s", directories->items[i], name))
            string_list_add(candidates, path);
    if (cached_path)
        string_list_add(candidates, cached_path);
    string_list_split(&defaults, DEFAULT_DIRECTORIES, ':');
    for (size_t i = 0; i < defaults.count; i++)
        if (path_format(path, "%s/%s", defaults.items[i], name))
            string_list_add(candidates, path);
}

static void find_library(struct library_search *search, const char *dependent_path,
                         const struct string_list *directories, const char *name)
{
    struct sandbox *sandbox = search->sandbox;
    STRING_LIST_CLEANUP struct string_list candidates = {};
    const char *cached_path =
        loader_cache_find_library(&sandbox->host->discovery.loader_cache, name);
    const char *hidden_path = nullptr;

    list_candidates(search, directories, name, cached_path, &candidates);
    for (size_t i = 0; i < candidates.count && !search->has_failed; i++) {
        const char *path = candidates.items[i];

        if (is_copied_in(search->request, path) || is_host_path_shadowed(sandbox, path))
            return; /* the sandbox may have a file there that the host lacks */
        if (!is_library(path))
            continue;
        if (!is_host_path_visible(sandbox, path)) {
            bool is_cached =
                sandbox->exposes_loader_cache && cached_path && strcmp(path, cached_path) == 0;
            if (!is_cached && !is_part_of_compiler(search, path)) {
                hidden_path = hidden_path ? hidden_path : path;
                continue;
            }
            search->has_failed = !map_library(search, path);
        }
        if (hidden_path && elf_is_version_missing(dependent_path, name, path))
            break;
        string_list_add(&search->files, path);
        return;
    }
    if (hidden_path && !search->is_inexact && !(sandbox->hidden_library = strdup(hidden_path)))
        search->has_failed = !error_set_errno(search->error, "cannot examine %s", hidden_path);
}

static bool is_finished(const struct library_search *search)
{
    return search->has_failed || search->sandbox->hidden_library ||
           search->names.count >= MAX_LIBRARIES;
}

static void find_dependencies(struct library_search *search, const char *path, const char *origin)
{
    STRING_LIST_CLEANUP struct string_list directories = {};
    struct elf_file file;

    bool is_program = search->names.count == 0;
    if (!elf_file_read(&file, path) || (is_program && !file.has_interpreter)) {
        elf_file_free(&file);
        return;
    }
    if (file.soname.count > 0) /* the loader does not search for a name that it has loaded */
        string_list_add(&search->names, file.soname.items[0]);
    if (file.uses_rpath)
        add_directories(search, &file.run_path, origin, &search->inherited_directories);
    if (file.uses_rpath || file.run_path.count == 0)
        add_directories(search, &search->inherited_directories, origin, &directories);
    add_directories(search, &search->variable_directories, origin, &directories);
    add_directories(search, &file.run_path, origin, &directories);
    for (size_t i = 0; i < file.needed.count && !is_finished(search); i++) {
        const char *name = file.needed.items[i];

        if (is_part_of_libc(name) || string_list_contains(&search->names, name))
            continue;
        string_list_add(&search->names, name);
        find_library(search, path, &directories, name);
    }
    elf_file_free(&file);
}

bool map_shared_libraries(struct sandbox *sandbox, const struct stockade_request *request,
                          const char *host_file, struct stockade_error *error)
{
    struct library_search search = {.sandbox = sandbox, .request = request, .error = error};
    const char *program = sandbox->config.launch.program;
    const char *library_path_variable =
        environment_get((const char *const *)sandbox->config.launch.env.items, "LD_LIBRARY_PATH");
    char origin[PATH_MAX];

    if (!sandbox_has_layer(sandbox, STOCKADE_LAYER_MOUNT | STOCKADE_LAYER_LANDLOCK))
        return true;
    if (strcmp(host_file, program) != 0 ? !path_format(origin, BOX_PATH "/%s", basename(program))
                                        : !realpath(host_file, origin))
        return true;
    string_list_split(&search.variable_directories,
                      library_path_variable ? library_path_variable : "", ':');
    find_dependencies(&search, host_file, origin);
    /* The loader takes the program's $ORIGIN from /proc/self/exe, or else from this variable. */
    if (search.uses_origin && !sandbox->config.mounts_proc && !search.has_failed) {
        *strrchr(origin, '/') = '\0';
        search.has_failed =
            !environment_set(&sandbox->config.launch.env, "LD_ORIGIN_PATH", origin, error);
    }
    for (size_t i = 0; i < search.files.count && !is_finished(&search); i++)
        find_dependencies(&search, search.files.items[i], search.files.items[i]);
    string_list_free(&search.variable_directories);
    string_list_free(&search.inherited_directories);
    string_list_free(&search.names);
    string_list_free(&search.files);
    return !search.has_failed;
}
