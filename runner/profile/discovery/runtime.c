#include "profile/discovery/runtime.h"

#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "profile/discovery/files.h"
#include "profile/discovery/shims.h"
#include "profile/discovery/wrapper.h"

/* An untrusted program's files may be owned by the caller too, so a tool is trusted only if it is
 * also in a directory of the search path. */
static bool is_trusted_tool(const struct runtime_search *search, const char *program_path)
{
    int directory_length = (int)(basename(program_path) - program_path);
    char directory[PATH_MAX];
    char resolved_directory[PATH_MAX];
    char resolved_path[PATH_MAX];

    if (!path_format(directory, "%.*s", directory_length, program_path) ||
        !realpath(directory, resolved_directory))
        return false;
    for (size_t i = 0; i < search->search_path->count; i++) {
        const char *entry = search->search_path->items[i];

        if (*entry == '/' && realpath(entry, resolved_path) &&
            strcmp(resolved_path, resolved_directory) == 0)
            return trust_resolve_path(search->trust, program_path, resolved_path) == TRUST_CONTENT;
    }
    return false;
}

/* Whether an interpreter on the search path, or one that pyenv manages, belongs to installation. */
static bool is_python_on_search_path(const struct runtime_search *search,
                                     const struct installation *installation)
{
    STRING_LIST_CLEANUP struct string_list interpreters = {};
    char resolved_path[PATH_MAX];
    struct installation candidate;

    for (size_t i = 0; i < search->search_path->count; i++) {
        const char *entry = search->search_path->items[i];

        if (*entry != '/')
            continue;
        file_find_all(&interpreters, entry, "py[tp][hy]*"); /* python* and pypy* */
        if (strcmp(basename(entry), "shims") == 0)
            file_find_all(&interpreters, entry, "../versions/*/bin/python");
    }
    for (size_t i = 0; i < interpreters.count; i++)
        if (trust_resolve_path(search->trust, interpreters.items[i], resolved_path) > TRUST_NONE &&
            layout_detect(resolved_path, &candidate) &&
            strcmp(candidate.prefix, installation->prefix) == 0)
            return true;
    return false;
}

/* Adds venv and its base installation. resolved_program is the realpath of command->program. */
static void add_program_venv(const struct runtime_search *search, const struct installation *venv,
                             const char *resolved_program, struct runtime_command *command)
{
    struct installation base;
    char path[PATH_MAX];

    runtime_search_add_installation(search, venv, true);
    if (layout_detect(resolved_program, &base)) {
        runtime_search_add_installation(search, &base, true);
    } else if (layout_detect_venv_base(venv, path, &base)) {
        if (is_trusted_tool(search, command->program) || is_python_on_search_path(search, &base))
            runtime_search_add_installation(search, &base, true);
        else
            (void)path_format(command->unexposed_path, "%s/lib", base.prefix);
    }
    if (path_format(path, "%s/bin/%s", venv->prefix, basename(command->program)))
        memcpy(command->program, path, PATH_MAX);
}

/* Replaces a simple wrapper script by the command that it executes, for a profile under which no
 * script can run. Returns false, with command unchanged, for any other script. */
static bool inline_wrapper(const struct runtime_search *search, const char *script_text,
                           struct runtime_command *command)
{
    [[gnu::cleanup(wrapper_free)]] struct wrapper reference;
    [[gnu::cleanup(wrapper_free)]] struct wrapper wrapper;

    /* The request's variables may affect the arguments, but must not select the program. */
    wrapper_parse(&reference, command->program, script_text, search->trusted_environment);
    wrapper_parse(&wrapper, command->program, script_text, search->environment);
    if (!wrapper.is_simple || !reference.is_simple)
        return false;
    const char *target_path = wrapper.command.items[0];
    if (strcmp(target_path, reference.command.items[0]) != 0 || !file_is_executable(target_path) ||
        !path_format(command->program, "%s", target_path))
        return false;
    for (size_t i = 1; i < wrapper.command.count; i++)
        string_list_append(&command->arguments, wrapper.command.items[i], PATH_MAX);
    for (size_t i = 0; i < wrapper.exports.count; i++)
        string_list_add(&command->exports, wrapper.exports.items[i]);
    return true;
}

bool runtime_resolve_command(const struct runtime_search *search, const char *program_path,
                             struct runtime_command *command, struct stockade_error *error)
{
    struct installation installation;
    char resolved_program[PATH_MAX];
    char script_text[PATH_MAX];

    if (!path_format(command->program, "%s", program_path))
        return error_set(error, "the program's path is %zu bytes long; the limit is %d",
                         strlen(program_path), PATH_MAX - 1);
    if (!shim_resolve(command->program, error))
        return false;
    if (file_read_script(script_text, command->program) &&
        is_trusted_tool(search, command->program)) {
        if (search->with_tools || !inline_wrapper(search, script_text, command))
            (void)runtime_search_add_tool(search, command->program);
        else if (!shim_resolve(command->program, error))
            return false;
    }
    if (!realpath(command->program, resolved_program))
        return true; /* a missing program is reported when it is executed */
    if (layout_detect_venv(command->program, &installation)) {
        add_program_venv(search, &installation, resolved_program, command);
    } else if (layout_detect(resolved_program, &installation)) {
        runtime_search_add_installation(search, &installation, true);
        /* clang++ is a symbolic link to clang, which selects the language from its own name. */
        if (installation.kind != LAYOUT_C)
            memcpy(command->program, resolved_program, PATH_MAX);
    }
    return true;
}

void runtime_command_free(struct runtime_command *command)
{
    string_list_free(&command->arguments);
    string_list_free(&command->exports);
}
