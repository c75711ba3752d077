#include "lib/filesystem/profile_mappings.h"

#include <glob.h>
#include <string.h>

#include "common/error.h"
#include "common/path.h"
#include "lib/child/layers/landlock.h"
#include "lib/filesystem/grant.h"
#include "lib/filesystem/jvm_options.h"
#include "lib/filesystem/mapping_list.h"

static bool add_glob_matches(struct mapping_list *list, const char *pattern,
                             struct stockade_error *error)
{
    const struct path_mapping attributes = {.access = PATH_ACCESS_EXECUTE};
    glob_t matches = {};

    if (!strpbrk(pattern, "*?["))
        return mappings_add_optional_path(list, pattern, attributes, error);
    int status = glob(pattern, 0, nullptr, &matches);
    bool is_added =
        status == 0 || status == GLOB_NOMATCH || error_set(error, "cannot expand %s", pattern);
    for (size_t i = 0; is_added && i < matches.gl_pathc; i++)
        is_added = mappings_add_optional_path(list, matches.gl_pathv[i], attributes, error);
    globfree(&matches);
    return is_added;
}

static bool add_discovered_paths(struct sandbox *sandbox, const struct stockade_profile *profile,
                                 struct stockade_error *error)
{
    const struct discovery *discovery = &sandbox->host->discovery;
    const struct host_config *host_config = discovery->config;
    const char *const *cached_libraries =
        (const char *const *)discovery->cached_library_paths.items;
    struct mapping_list *list = &sandbox->shared.profile_mappings;

    for (const char *const *path = profile->paths; *path; path++)
        sandbox->exposes_loader_cache |= path_is_within(LOADER_CACHE_PATH, *path);
    if (sandbox->exposes_loader_cache &&
        !mappings_add_untrusted_paths(list, cached_libraries, error))
        return false;
    if (!mappings_add_untrusted_paths(list, host_config->library_paths.items, error))
        return false;
    if ((profile->runtime || profile->toolchains) &&
        !mappings_add_untrusted_paths(list, host_config->toolchain_paths.items, error))
        return false;
    return !profile->toolchains ||
           (mappings_add_untrusted_paths(list, host_config->search_path.items, error) &&
            mappings_add_runtime(list, &discovery->toolchains.paths, error) &&
            jvm_prepare_wrappers(sandbox, profile, error));
}

bool map_profile_paths(struct sandbox *sandbox, const struct stockade_profile *profile,
                       struct stockade_error *error)
{
    const struct sandbox_config *config = &sandbox->config;
    const struct path_mapping device_attributes = {.access = PATH_ACCESS_DEVICE};
    struct mapping_list *list = &sandbox->shared.profile_mappings;

    for (const char *const *path = profile->paths; *path; path++)
        if (!add_glob_matches(list, *path, error))
            return false;
    for (const char *const *path = profile->devices; *path; path++)
        if (!mappings_add_optional_path(list, *path, device_attributes, error))
            return false;
    if (profile->proc && !config_has_layer(config, STOCKADE_LAYER_MOUNT) &&
        !check_status(landlock_allow_path(config, config->host.proc_fd, true, PATH_ACCESS_READ)))
        return set_mapping_error(error, "/proc");
    return add_discovered_paths(sandbox, profile, error) && grant_mappings(sandbox, list, error);
}
