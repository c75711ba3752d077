#include "profile/discovery/discovery.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/environment.h"
#include "common/error.h"

/* A long-lived runner detects an added or removed toolchain within this time. */
static constexpr uint64_t TOOLCHAINS_LIFETIME_NS = 1'000'000'000;

static const struct host_config empty_config;

/* Replaces *previous by the current metadata of path, or by zeros if the file is missing. Returns
 * whether the file has changed. */
static bool update_metadata(const char *path, struct stat *previous)
{
    struct stat metadata;

    if (stat(path, &metadata) < 0)
        metadata = (struct stat){};
    bool has_changed = metadata.st_dev != previous->st_dev || metadata.st_ino != previous->st_ino ||
                       metadata.st_size != previous->st_size ||
                       metadata.st_ctim.tv_sec != previous->st_ctim.tv_sec ||
                       metadata.st_ctim.tv_nsec != previous->st_ctim.tv_nsec;
    *previous = metadata;
    return has_changed;
}

static void unload_config(struct discovery *discovery)
{
    if (discovery->config != &empty_config)
        host_config_free((struct host_config *)discovery->config);
    discovery->config = nullptr;
    string_list_free(&discovery->config_sources);
}

static bool load_config(struct discovery *discovery, const char *path, struct stockade_error *error)
{
    [[gnu::cleanup(trust_free)]] struct trust trust;
    char absolute_path[PATH_MAX];
    char resolved_path[PATH_MAX];

    trust_init(&trust, nullptr);
    if (!path_make_absolute(path, absolute_path) || access(absolute_path, R_OK) < 0)
        return error_set_errno(error, "cannot read the host configuration %s", path);
    if (!S_ISREG(discovery->config_metadata.st_mode))
        return error_set(error, "the host configuration %s is not a regular file", path);
    if (trust_resolve_path(&trust, absolute_path, resolved_path) != TRUST_CONTENT)
        return error_set(error,
                         "other users can modify the host configuration %s; the file and its "
                         "ancestor directories must be owned by root or by you, and must not be "
                         "writable by other users",
                         path);
    discovery->config_sources = trust.examined_paths;
    trust.examined_paths = (struct string_list){};
    return (discovery->config = host_config_load(resolved_path, error));
}

static bool refresh_config(struct discovery *discovery, const struct stockade_request *request,
                           struct stockade_error *error)
{
    const char *override_path = get_environment_variable(HOST_CONFIG_VARIABLE);
    const char *path = override_path ? override_path : HOST_CONFIG_DEFAULT_PATH;

    if (update_metadata(path, &discovery->config_metadata) || !discovery->config) {
        unload_config(discovery);
        discovery->generation++;
        discovery->toolchains_expiry_ns = 0;
        if (!override_path && !discovery->config_metadata.st_mode)
            discovery->config = &empty_config;
        else if (!load_config(discovery, path, error))
            return false;
    }
    if (discovery->config == &empty_config)
        return true;

    [[gnu::cleanup(trust_free)]] struct trust trust;
    trust_init(&trust, request);
    return !trust_is_any_writable(&trust, &discovery->config_sources) ||
           error_set(error,
                     "the host configuration %s is within a path that the program can write to",
                     path);
}

bool discovery_refresh(struct discovery *discovery, const struct stockade_request *request,
                       struct stockade_error *error)
{
    struct string_list *library_paths = &discovery->cached_library_paths;

    if (update_metadata(LOADER_CACHE_PATH, &discovery->loader_cache_metadata) ||
        library_paths->out_of_memory) {
        discovery->generation++;
        loader_cache_close(&discovery->loader_cache);
        loader_cache_open(&discovery->loader_cache, LOADER_CACHE_PATH);
        string_list_free(library_paths);
        loader_cache_list_paths(&discovery->loader_cache, library_paths);
    }
    return (!library_paths->out_of_memory || error_set(error, "out of memory")) &&
           refresh_config(discovery, request, error);
}

/* Appends prefix/subdirectory to search_path if it contains tool_name and no directory of
 * search_path does. prefix may be nullptr. */
static void add_fallback_directory(struct string_list *search_path, const char *tool_name,
                                   const char *prefix, const char *subdirectory)
{
    char path[PATH_MAX];

    if (!prefix || !path_format(path, "%s/%s/%s", prefix, subdirectory, tool_name) ||
        access(path, X_OK) < 0)
        return;
    for (size_t i = 0; i < search_path->count; i++)
        if (path_format(path, "%s/%s", search_path->items[i], tool_name) && access(path, X_OK) == 0)
            return;
    if (path_format(path, "%s/%s", prefix, subdirectory))
        string_list_add(search_path, path);
}

void discovery_get_search_path(const struct discovery *discovery, struct string_list *search_path)
{
    const char *path_variable = get_environment_variable("PATH");
    const char *sudo_home = get_environment_variable("SUDO_HOME");
    const char *sudo_user = get_environment_variable("SUDO_USER");
    char default_sudo_home[PATH_MAX];

    for (const char *const *directory = discovery->config->search_path.items; *directory;
         directory++)
        string_list_add(search_path, *directory);
    string_list_split(search_path, path_variable ? path_variable : DEFAULT_PATH, ':');

    for (size_t i = 0; i < search_path->count; i++)
        path_collapse(search_path->items[i]);

    /* The installers of Go and Rust extend PATH in a login script, which sudo and systemd do not
     * run. */
    if (!sudo_home && sudo_user && path_format(default_sudo_home, "/home/%s", sudo_user))
        sudo_home = default_sudo_home;
    add_fallback_directory(search_path, "go", "/usr/local", "go/bin");
    add_fallback_directory(search_path, "rustc", sudo_home, ".cargo/bin");
    add_fallback_directory(search_path, "rustc", get_environment_variable("HOME"), ".cargo/bin");
}

bool discovery_scan_toolchains(struct discovery *discovery, const struct stockade_request *request,
                               struct stockade_error *error)
{
    STRING_LIST_CLEANUP struct string_list search_path = {};
    [[gnu::cleanup(trust_free)]] struct trust trust;
    struct toolchains new_toolchains;
    uint64_t now_ns = get_monotonic_ns();

    trust_init(&trust, request);
    if (now_ns < discovery->toolchains_expiry_ns &&
        !trust_is_any_writable(&trust, &discovery->toolchain_sources))
        return true;
    discovery_get_search_path(discovery, &search_path);
    if (!toolchains_scan(&new_toolchains, &trust, &search_path, discovery->config) ||
        search_path.out_of_memory) {
        toolchains_free(&new_toolchains);
        return error_set(error, "out of memory");
    }
    discovery->generation += !toolchains_have_same_paths(&new_toolchains, &discovery->toolchains);
    toolchains_free(&discovery->toolchains);
    discovery->toolchains = new_toolchains;
    /* A scan that excluded this request's writable paths is not valid for the next request. */
    bool is_complete = !trust_is_any_writable(&trust, &trust.examined_paths);
    discovery->toolchains_expiry_ns = is_complete ? now_ns + TOOLCHAINS_LIFETIME_NS : 0;
    string_list_free(&discovery->toolchain_sources);
    discovery->toolchain_sources = trust.examined_paths;
    trust.examined_paths = (struct string_list){};
    return true;
}

void discovery_free(struct discovery *discovery)
{
    unload_config(discovery);
    loader_cache_close(&discovery->loader_cache);
    string_list_free(&discovery->cached_library_paths);
    toolchains_free(&discovery->toolchains);
    string_list_free(&discovery->toolchain_sources);
}

char *stockade_get_search_path(struct stockade_error *error)
{
    STRING_LIST_CLEANUP struct string_list search_path = {};
    struct discovery discovery = {};
    char *joined_path = nullptr;

    if (refresh_config(&discovery, nullptr, error)) {
        discovery_get_search_path(&discovery, &search_path);
        if (!(joined_path = string_list_join(&search_path, ':')))
            error_set(error, "out of memory");
    }
    discovery_free(&discovery);
    return joined_path;
}
