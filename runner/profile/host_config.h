/* The host configuration file, in which the administrator lists the paths and variables that
 * discovery cannot find. docs/languages.md documents its keys. */
#pragma once

#include "profile/yaml/fields.h"

static constexpr char HOST_CONFIG_DEFAULT_PATH[] = "/etc/stockade.yaml";
static constexpr char HOST_CONFIG_VARIABLE[] = "STOCKADE_CONFIG"; /* overrides the default path */

struct host_config {
    struct arena arena;
    struct string_array search_path, toolchain_paths, library_paths, env;
};

/* Returns nullptr on failure. */
[[nodiscard]] struct host_config *host_config_load(const char *path, struct stockade_error *error);
void host_config_free(struct host_config *config);
