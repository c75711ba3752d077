#include "profile/discovery/runtime_search.h"

#include <string.h>

#include "profile/discovery/files.h"
#include "profile/discovery/shims.h"
#include "profile/discovery/wrapper.h"

/* These bound the work on a script that refers to many other scripts. */
static constexpr unsigned MAX_WRAPPER_DEPTH = 3;
static constexpr size_t MAX_WRAPPER_PATHS = 32;

static struct string_list *select_path_list(struct runtime_paths *paths, bool is_trusted)
{
    return is_trusted ? &paths->trusted : &paths->untrusted;
}

void runtime_search_add_installation(const struct runtime_search *search,
                                     const struct installation *installation, bool is_trusted)
{
    struct runtime_paths *paths = search->result_paths;
    struct string_list *list = select_path_list(paths, is_trusted);
    char key[PATH_MAX];

    /* Several tools can belong to one installation. */
    if (!path_format(key, "%d%s", installation->kind, installation->prefix) ||
        string_list_contains(&paths->visited, key))
        return;
    string_list_add(&paths->visited, key);
    size_t previous_count = list->count;
    layout_list_paths(installation, search->with_tools, list);
    if (installation->kind == LAYOUT_JDK)
        string_list_add(&paths->jdk_prefixes, installation->prefix);
    if (installation->kind == LAYOUT_C || installation->kind == LAYOUT_RUST)
        for (size_t i = previous_count; i < list->count; i++)
            string_list_add(&paths->compiler_paths, list->items[i]);
}

static bool add_tool(const struct runtime_search *search, const char *tool_path, unsigned depth);

/* Adds each tool that the script refers to. Returns whether there was any. */
static bool add_wrapper_targets(const struct runtime_search *search, const char *script_path,
                                const char *script_text, unsigned depth)
{
    [[gnu::cleanup(wrapper_free)]] struct wrapper wrapper;
    char namesake_path[PATH_MAX];
    bool has_target = false;

    wrapper_parse(&wrapper, script_path, script_text, search->trusted_environment);
    for (size_t i = 0; i < wrapper.paths.count && i < MAX_WRAPPER_PATHS; i++) {
        const char *path = wrapper.paths.items[i];

        has_target |= add_tool(search, path, depth + 1);
        /* A wrapper may add path to PATH and then execute a program with the wrapper's name. */
        if (path_format(namesake_path, "%s/%s", path, basename(script_path)))
            has_target |= add_tool(search, namesake_path, depth + 1);
    }
    return has_target;
}

/* Adds the virtual environment of tool_path, if there is one, and its base installation. */
static bool add_venv(const struct runtime_search *search, const char *tool_path)
{
    struct installation venv;
    struct installation base;
    char config_path[PATH_MAX];
    char resolved_path[PATH_MAX];

    if (!layout_detect_venv(tool_path, &venv))
        return false;
    bool has_base = layout_detect_venv_base(&venv, config_path, &base);
    enum trust_level level = trust_resolve_path(search->trust, config_path, resolved_path);
    if (level == TRUST_NONE)
        return false;
    runtime_search_add_installation(search, &venv, level == TRUST_CONTENT);
    if (level == TRUST_CONTENT && has_base)
        runtime_search_add_installation(search, &base, true);
    return true;
}

/* depth is the number of shims and wrappers that were followed to reach tool_path. */
static bool add_tool(const struct runtime_search *search, const char *tool_path, unsigned depth)
{
    struct runtime_paths *paths = search->result_paths;
    struct installation installation;
    struct stockade_error ignored_error;
    char resolved_path[PATH_MAX];
    char buffer[PATH_MAX]; /* the shim's target, then the script's text */

    if (depth > 0 && string_list_contains(&paths->trusted, tool_path))
        return true;
    if (depth > MAX_WRAPPER_DEPTH || !file_is_executable(tool_path))
        return false;
    enum trust_level level = trust_resolve_path(search->trust, tool_path, resolved_path);
    bool is_trusted = level == TRUST_CONTENT;
    if (level == TRUST_NONE || !path_format(buffer, "%s", tool_path) ||
        !shim_resolve(buffer, &ignored_error))
        return false;
    if (strcmp(buffer, tool_path) != 0)
        return is_trusted && add_tool(search, buffer, depth + 1);

    /* With with_tools, a trusted tool is exposed even if it belongs to no installation. */
    bool is_exposed = add_venv(search, tool_path) || (search->with_tools && is_trusted);
    if (string_list_contains(&paths->visited, resolved_path)) {
        is_exposed = true;
    } else if (layout_detect(resolved_path, &installation)) {
        string_list_add(&paths->visited, resolved_path);
        runtime_search_add_installation(search, &installation, is_trusted);
        is_exposed = true;
    }
    if (is_trusted && file_read_script(buffer, resolved_path))
        is_exposed |= add_wrapper_targets(search, tool_path, buffer, depth);
    if (is_exposed)
        string_list_add(select_path_list(paths, is_trusted), tool_path);
    return is_exposed;
}

bool runtime_search_add_tool(const struct runtime_search *search, const char *tool_path)
{
    return add_tool(search, tool_path, 0);
}

bool runtime_paths_are_complete(const struct runtime_paths *paths)
{
    return !paths->trusted.out_of_memory && !paths->untrusted.out_of_memory &&
           !paths->jdk_prefixes.out_of_memory && !paths->compiler_paths.out_of_memory;
}

void runtime_paths_free(struct runtime_paths *paths)
{
    string_list_free(&paths->trusted);
    string_list_free(&paths->untrusted);
    string_list_free(&paths->jdk_prefixes);
    string_list_free(&paths->compiler_paths);
    string_list_free(&paths->visited);
}
