#include "profile/host_config.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/error.h"
#include "profile/yaml/document.h"

enum config_key {
    KEY_VERSION,
    KEY_SEARCH_PATH,
    KEY_TOOLCHAIN_PATHS,
    KEY_LIBRARY_PATHS,
    KEY_ENV,
    KEY_COUNT,
};
static const char *const config_keys[KEY_COUNT + 1] = {"version", "search_path", "toolchain_paths",
                                                       "library_paths", "env"};

/* Unlike a profile, this file describes one host, so a path that does not exist is an error. */
static bool read_existing_paths(struct arena *arena, const struct node *list,
                                struct string_array *paths, bool is_search_path)
{
    struct stat metadata;

    if (!fields_read_strings(arena, list, paths, "/"))
        return false;
    FOR_EACH_ITEM (item, list) {
        if (is_search_path && strchr(item->text, ':'))
            return node_set_error(arena, item, "\"%.80s\" contains a colon; write [/a, /b]",
                                  item->text);
        if (!item->text[strspn(item->text, "/.")])
            return node_set_error(arena, item,
                                  "%.80s is the root directory; list subdirectories instead",
                                  item->text);
        if (stat(item->text, &metadata) < 0)
            return node_set_error(arena, item, "cannot access %.200s: %m", item->text);
        if (is_search_path && !S_ISDIR(metadata.st_mode))
            return node_set_error(arena, item, "%.200s is not a directory", item->text);
    }
    return true;
}

static bool read_config(struct host_config *config, const char *path)
{
    struct arena *arena = &config->arena;
    const struct node *fields[KEY_COUNT];
    size_t length = 0;
    const char *text = document_read_file(arena, path, &length);
    const struct node *root = text ? document_parse(arena, path, text, length) : nullptr;

    return root && fields_check_version(arena, root) &&
           node_get_fields(arena, root, config_keys, fields) &&
           read_existing_paths(arena, fields[KEY_SEARCH_PATH], &config->search_path, true) &&
           read_existing_paths(arena, fields[KEY_TOOLCHAIN_PATHS], &config->toolchain_paths,
                               false) &&
           read_existing_paths(arena, fields[KEY_LIBRARY_PATHS], &config->library_paths, false) &&
           fields_read_env(arena, fields[KEY_ENV], &config->env);
}

struct host_config *host_config_load(const char *path, struct stockade_error *error)
{
    struct host_config *config = calloc(1, sizeof *config);

    if (!config) {
        error_set(error, "out of memory");
        return nullptr;
    }
    config->arena = (struct arena){.error = error, .document_type = "host configuration"};
    if (read_config(config, path))
        return config;
    host_config_free(config);
    return nullptr;
}

void host_config_free(struct host_config *config)
{
    if (config)
        arena_free(&config->arena);
    free(config);
}
