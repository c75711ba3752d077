#include "lib/filesystem/jvm_options.h"

#include <errno.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/environment.h"
#include "common/error.h"
#include "common/macros.h"
#include "common/path.h"
#include "common/sys.h"
#include "lib/filesystem/mapping_list.h"

#define OPTIONS_VARIABLE "STOCKADE_JAVA_OPTIONS"
/* Followed by an index: the second location of each JDK. */
#define ALIAS_PREFIX "/.stockade/jdk-"

static constexpr size_t MAX_JDKS = 16;

static const struct {
    char name[8], option_prefix[4];
} launchers[] = {{"java", ""}, {"javac", "-J"}};

bool jvm_has_options(const struct stockade_profile *profile)
{
    return environment_get(profile->env, OPTIONS_VARIABLE);
}

/* A launcher locates its JDK in the parent of its own directory, so that gets links to the rest. */
static bool map_jdk_alias(struct sandbox *sandbox, const char *prefix, size_t index)
{
    static const char linked_directories[][4] = {"lib", "jre"};
    const struct string_list *trusted_paths = &sandbox->host->discovery.toolchains.paths.trusted;
    struct mapping_list *list = &sandbox->shared.profile_mappings;
    char sandbox_path[PATH_MAX];
    char host_path[PATH_MAX];

    for (size_t i = 0; i < ARRAY_SIZE(linked_directories); i++)
        if (!path_format(sandbox_path, ALIAS_PREFIX "%zu/%s", index, linked_directories[i]) ||
            !path_format(host_path, "%s/%s", prefix, linked_directories[i]) ||
            !mappings_add_link(sandbox_path, host_path, list))
            return false;
    if (!path_format(sandbox_path, ALIAS_PREFIX "%zu/bin", index) ||
        !path_format(host_path, "%s/bin", prefix))
        return false;

    struct path_mapping attributes = {
        .access = PATH_ACCESS_EXECUTE,
        .is_explicit = string_list_contains(trusted_paths, host_path),
    };
    return check_status(sys_store_fd(&attributes.path_fd,
                                     sys_open(AT_FDCWD, host_path, O_PATH, RESOLVE_NO_SYMLINKS))) &&
           mappings_add_open_file(list, sandbox_path, host_path, attributes);
}

static void add_wrappers(struct string_list *wrappers, const char *prefix, size_t index)
{
    char path[PATH_MAX];
    char script[256];
    struct stat metadata;

    for (size_t i = 0; i < ARRAY_SIZE(launchers); i++) {
        if (!path_format(path, "%s/bin/%s", prefix, launchers[i].name) ||
            lstat(path, &metadata) < 0 || !S_ISREG(metadata.st_mode))
            continue;
        (void)snprintf(script, sizeof script,
                       "#!/bin/sh\nset -f\noptions=\n"
                       "for option in $" OPTIONS_VARIABLE "; do\n"
                       "    options=\"$options %s$option\"\ndone\n"
                       "exec " ALIAS_PREFIX "%zu/bin/%s $options \"$@\"\n",
                       launchers[i].option_prefix, index, launchers[i].name);
        string_list_append(wrappers, path, sizeof path);
        string_list_append(wrappers, script, sizeof script);
    }
}

bool jvm_prepare_wrappers(struct sandbox *sandbox, const struct stockade_profile *profile,
                          struct stockade_error *error)
{
    const struct string_list *prefixes = &sandbox->host->discovery.toolchains.paths.jdk_prefixes;
    struct string_list *wrappers = &sandbox->config.jvm_wrappers;

    if (!sandbox_has_layer(sandbox, STOCKADE_LAYER_MOUNT) || !jvm_has_options(profile))
        return true;
    for (size_t i = 0; i < prefixes->count && i < MAX_JDKS; i++) {
        /* A JDK that was removed after the scan has no mapping, and needs no wrapper. */
        if (map_jdk_alias(sandbox, prefixes->items[i], i))
            add_wrappers(wrappers, prefixes->items[i], i);
        else if (errno != ENOENT && errno != ELOOP && errno != EACCES)
            return set_mapping_error(error, prefixes->items[i]);
    }
    return !wrappers->out_of_memory || error_set(error, "out of memory");
}

bool jvm_is_wrapper_hidden(const struct sandbox *sandbox)
{
    const struct mapping_list *list = &sandbox->shared.request_mappings;
    const struct string_list *wrappers = &sandbox->config.jvm_wrappers;

    for (size_t i = 0; i < list->count; i++)
        for (size_t path_index = 0; path_index < wrappers->count; path_index += 2)
            if (mapping_preserves_path(&list->items[i]) &&
                path_is_within(wrappers->items[path_index], list->items[i].sandbox_path))
                return true;
    return false;
}
