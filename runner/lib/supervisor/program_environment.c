#include "lib/supervisor/program_environment.h"

#include <stdlib.h>

#include "common/environment.h"
#include "common/error.h"
#include "common/path.h"

bool expand_profile_entry(const struct sandbox *sandbox, const struct stockade_profile *profile,
                          const char *entry, char expanded[MAX_EXPANDED_ENTRY_SIZE],
                          struct stockade_error *error)
{
    const char *toolchain_path =
        profile->toolchains ? sandbox->host->discovery.toolchains.path_variable : DEFAULT_PATH;

    return expand_placeholders(entry, &sandbox->config.launch.limits, toolchain_path, expanded,
                               MAX_EXPANDED_ENTRY_SIZE) ||
           error_set(error, "cannot expand the placeholders in the profile's \"%s\"", entry);
}

static bool set_expanded_entries(struct sandbox *sandbox, const struct stockade_profile *profile,
                                 const char *const *entries, struct stockade_error *error)
{
    char expanded[MAX_EXPANDED_ENTRY_SIZE];

    for (; *entries; entries++)
        if (!expand_profile_entry(sandbox, profile, *entries, expanded, error) ||
            !environment_set_entry(&sandbox->config.launch.env, expanded, error))
            return false;
    return true;
}

static bool replace_shim_directories(struct sandbox *sandbox, struct stockade_error *error)
{
    struct string_list *environment = &sandbox->config.launch.env;
    const char *original_path = environment_get((const char *const *)environment->items, "PATH");

    if (!original_path)
        return true;
    char *new_path = toolchains_replace_shims(&sandbox->host->discovery.toolchains, original_path);
    bool is_set = environment_set(environment, "PATH", new_path, error);
    free(new_path);
    return is_set;
}

bool build_program_environment(struct sandbox *sandbox, const struct stockade_request *request,
                               const struct stockade_profile *profile, struct stockade_error *error)
{
    struct string_list *environment = &sandbox->config.launch.env;
    const char *scratch_path = sandbox->host_scratch_path;

    return set_expanded_entries(sandbox, profile, profile->env, error) &&
           set_expanded_entries(sandbox, profile, sandbox->host->discovery.config->env.items,
                                error) &&
           (!scratch_path || (environment_set(environment, "HOME", scratch_path, error) &&
                              environment_set(environment, "TMPDIR", scratch_path, error))) &&
           environment_set_all(environment, request->env, error) &&
           (!profile->toolchains || replace_shim_directories(sandbox, error));
}
