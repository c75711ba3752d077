#include "profile/discovery/toolchains.h"

#include <stdlib.h>
#include <string.h>

#include "common/tree.h"
#include "profile/discovery/shims.h"

/* The names to try in a directory that is too large to list in every run or has only shims. */
static constexpr char COMMON_TOOL_NAMES[] =
    "python3:python:pypy3:java:node:go:rustc:cc:gcc:g++:clang";

static void list_tool_names(const char *directory, struct string_list *names)
{
    if (strcmp(directory, "/usr/bin") == 0 || strcmp(directory, "/usr/sbin") == 0 ||
        strcmp(basename(directory), "shims") == 0) {
        string_list_split(names, COMMON_TOOL_NAMES, ':');
        return;
    }
    AUTO_CLOSE_DIRECTORY DIR *stream = opendir(directory);
    for (const char *name = nullptr; stream && (name = tree_read_name(stream));)
        if (layout_is_tool_name(name))
            string_list_add(names, name);
}

/* Adds the tools in directory to the result of search, and the directories of their executables to
 * tool_directories. */
static void scan_directory(struct toolchains *toolchains, const struct runtime_search *search,
                           const char *directory, const char *resolved_directory,
                           struct string_list *tool_directories)
{
    STRING_LIST_CLEANUP struct string_list names = {};
    struct stockade_error ignored_error;
    char tool_path[PATH_MAX];

    list_tool_names(resolved_directory, &names);
    tool_directories->out_of_memory |= names.out_of_memory;
    for (size_t i = 0; i < names.count; i++) {
        if (!path_format(tool_path, "%s/%s", directory, names.items[i]) ||
            !runtime_search_add_tool(search, tool_path) || !shim_resolve(tool_path, &ignored_error))
            continue;
        const char *tool_directory = tool_path;
        *strrchr(tool_path, '/') = '\0';
        bool is_shim = strcmp(tool_directory, directory) != 0;
        /* If a shim selects a directory of the search path, that directory keeps its position. */
        if (string_list_contains(tool_directories, tool_directory) ||
            (is_shim && string_list_contains(search->search_path, tool_directory)))
            continue;
        string_list_add(tool_directories, tool_directory);
        if (is_shim) {
            string_list_append(&toolchains->shim_replacements, directory, PATH_MAX);
            string_list_append(&toolchains->shim_replacements, tool_directory, PATH_MAX);
        }
    }
}

bool toolchains_scan(struct toolchains *toolchains, struct trust *trust,
                     const struct string_list *search_path, const struct host_config *config)
{
    STRING_LIST_CLEANUP struct string_list default_directories = {};
    STRING_LIST_CLEANUP struct string_list scanned_directories = {};
    STRING_LIST_CLEANUP struct string_list directories = {};
    const struct runtime_search search = {.trust = trust,
                                          .search_path = search_path,
                                          .with_tools = true,
                                          .result_paths = &toolchains->paths,
                                          .trusted_environment = config->env.items};
    char resolved_directory[PATH_MAX];

    *toolchains = (struct toolchains){};
    string_list_split(&default_directories, DEFAULT_PATH, ':');
    for (size_t i = 0; i < search_path->count; i++) {
        const char *directory = search_path->items[i];

        bool exists = *directory == '/' && realpath(directory, resolved_directory);
        /* Discovery follows nothing in a writable directory, but the program can run its tools. */
        bool is_writable = exists && path_is_within_any(resolved_directory, &trust->writable_paths);

        if (exists)
            string_list_add(&trust->examined_paths, resolved_directory);
        if (exists && !string_list_contains(&scanned_directories, resolved_directory)) {
            string_list_add(&scanned_directories, resolved_directory);
            scan_directory(toolchains, &search, directory, resolved_directory, &directories);
        }
        if (i < config->search_path.count || is_writable ||
            string_list_contains(&default_directories, directory))
            string_list_add(&directories, directory);
    }
    for (size_t i = 0; i < default_directories.count; i++)
        string_list_add(&directories, default_directories.items[i]);
    toolchains->path_variable = string_list_join(&directories, ':');
    return toolchains->path_variable && !default_directories.out_of_memory &&
           !toolchains->shim_replacements.out_of_memory &&
           runtime_paths_are_complete(&toolchains->paths);
}

char *toolchains_replace_shims(const struct toolchains *toolchains, const char *path_variable)
{
    const struct string_list *pairs = &toolchains->shim_replacements;
    STRING_LIST_CLEANUP struct string_list directories = {};

    for (const char *entry = path_variable;; entry++) {
        size_t length = strcspn(entry, ":");

        for (size_t i = 0; i + 1 < pairs->count; i += 2)
            if (strlen(pairs->items[i]) == length && strncmp(pairs->items[i], entry, length) == 0)
                string_list_add(&directories, pairs->items[i + 1]);
        string_list_append(&directories, entry, length);
        if (!*(entry += length))
            return string_list_join(&directories, ':');
    }
}

bool toolchains_have_same_paths(const struct toolchains *first, const struct toolchains *second)
{
    return string_list_equals(&first->paths.trusted, &second->paths.trusted) &&
           string_list_equals(&first->paths.untrusted, &second->paths.untrusted);
}

void toolchains_free(struct toolchains *toolchains)
{
    runtime_paths_free(&toolchains->paths);
    string_list_free(&toolchains->shim_replacements);
    free(toolchains->path_variable);
    toolchains->path_variable = nullptr;
}
