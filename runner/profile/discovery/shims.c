#include "profile/discovery/shims.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/environment.h"
#include "common/error.h"
#include "profile/discovery/files.h"

static constexpr char REMEDY[] = "specify the real executable by its absolute path";

static bool has_entry(const char *directory, const char *name)
{
    char path[PATH_MAX];

    return path_format(path, "%s/%s", directory, name) && access(path, F_OK) == 0;
}

/* Finds directory/version/bin/name. version may be abbreviated: "3.11" for 3.11.7, or "stable" for
 * stable-x86_64-unknown-linux-gnu. */
static bool find_in_version(char target_path[PATH_MAX], const char *directory, const char *version,
                            const char *name)
{
    char pattern[PATH_MAX];

    if (strchr(version, '/') || *version == '.')
        return false;
    return (path_format(target_path, "%s/%s/bin/%s", directory, version, name) &&
            access(target_path, X_OK) == 0) ||
           (path_format(pattern, "%s[.-]*/bin/%s", version, name) &&
            file_find_latest(target_path, directory, pattern));
}

/* Searches PATH for name, skipping directories of shims. */
static bool find_system_program(char target_path[PATH_MAX], const char *name)
{
    STRING_LIST_CLEANUP struct string_list directories = {};
    const char *path_variable = get_environment_variable("PATH");
    char prefix[PATH_MAX];

    string_list_split(&directories, path_variable ? path_variable : DEFAULT_PATH, ':');
    for (size_t i = 0; !directories.out_of_memory && i < directories.count; i++)
        if (directories.items[i][0] == '/' &&
            path_format(target_path, "%s/%s", directories.items[i], name) &&
            !file_get_prefix(prefix, target_path, "shims") && access(target_path, X_OK) == 0)
            return true;
    return false;
}

static bool resolve_pyenv_shim(char target_path[PATH_MAX], const char *pyenv_root, const char *name)
{
    static constexpr char SEPARATORS[] = ": \t\r\n";
    const char *version_variable = get_environment_variable("PYENV_VERSION");
    char versions[PATH_MAX];
    char path[PATH_MAX];
    char *cursor = nullptr;

    bool has_selection = version_variable ? path_format(versions, "%s", version_variable)
                                          : path_format(path, "%s/version", pyenv_root) &&
                                                file_read_head(versions, path);
    if (!has_selection)
        versions[0] = '\0';
    if (!path_format(path, "%s/versions", pyenv_root))
        return false;
    for (const char *version = strtok_r(versions, SEPARATORS, &cursor);
         version && strcmp(version, "system") != 0;
         version = strtok_r(nullptr, SEPARATORS, &cursor)) {
        if (find_in_version(target_path, path, version, name))
            return true;
        /* As in pyenv, a version may lack this program, but it must be installed. */
        if (!find_in_version(target_path, path, version, "python"))
            return false;
    }
    return find_system_program(target_path, name);
}

/* Finds name in the selected toolchain of rustup_home. */
static bool find_in_rustup_home(char target_path[PATH_MAX], const char *rustup_home,
                                const char *name)
{
    const char *toolchain = get_environment_variable("RUSTUP_TOOLCHAIN");
    char default_toolchain[PATH_MAX];
    char toolchains_directory[PATH_MAX];
    char path[PATH_MAX];

    if (!toolchain && !(path_format(path, "%s/settings.toml", rustup_home) &&
                        file_read_setting(default_toolchain, path, "default_toolchain")))
        return false;
    return path_format(path, "%s/toolchains", rustup_home) &&
           realpath(path, toolchains_directory) &&
           find_in_version(target_path, toolchains_directory,
                           toolchain ? toolchain : default_toolchain, name);
}

/* sudo unsets RUSTUP_HOME and changes HOME, so the siblings of cargo_home are tried before HOME. */
static bool resolve_rustup_proxy(char target_path[PATH_MAX], const char *cargo_home,
                                 const char *name)
{
    const char *rustup_home = get_environment_variable("RUSTUP_HOME");
    const char *user_home = get_environment_variable("HOME");
    char candidate[PATH_MAX];

    if (rustup_home)
        return find_in_rustup_home(target_path, rustup_home, name);
    return (path_format(candidate, "%s/../.rustup", cargo_home) &&
            find_in_rustup_home(target_path, candidate, name)) ||
           (path_format(candidate, "%s/../rustup", cargo_home) &&
            find_in_rustup_home(target_path, candidate, name)) ||
           (user_home && path_format(candidate, "%s/.rustup", user_home) &&
            find_in_rustup_home(target_path, candidate, name));
}

/* Whether program_path is a symbolic or hard link to CARGO_HOME/bin/rustup. Stores CARGO_HOME. */
static bool is_rustup_proxy(const char *program_path, char cargo_home[PATH_MAX])
{
    const char *name = basename(program_path);
    char resolved_path[PATH_MAX];
    char rustup_path[PATH_MAX];
    struct stat program;
    struct stat rustup;

    if (!strstr(name, "rust") && !strstr(name, "cargo") && !strstr(name, "clippy"))
        return false;
    return realpath(program_path, resolved_path) &&
           file_get_prefix(cargo_home, resolved_path, "bin") &&
           path_format(rustup_path, "%s/bin/rustup", cargo_home) &&
           stat(rustup_path, &rustup) == 0 && stat(resolved_path, &program) == 0 &&
           program.st_dev == rustup.st_dev && program.st_ino == rustup.st_ino;
}

bool shim_resolve(char program_path[PATH_MAX], struct stockade_error *error)
{
    const char *name = basename(program_path);
    char manager_root[PATH_MAX];
    char target_path[PATH_MAX];
    bool is_in_shims_directory = file_get_prefix(manager_root, program_path, "shims");

    if (is_in_shims_directory && has_entry(manager_root, "versions")) {
        if (!resolve_pyenv_shim(target_path, manager_root, name))
            return error_set(error, "no selected version under %s provides %s; %s", manager_root,
                             name, REMEDY);
    } else if (is_in_shims_directory && has_entry(manager_root, "installs")) {
        return error_set(error, "%s is a shim of asdf or mise; %s", program_path, REMEDY);
    } else if (is_rustup_proxy(program_path, manager_root)) {
        if (!resolve_rustup_proxy(target_path, manager_root, name))
            return error_set(error, "no selected rustup toolchain provides %s; %s", name, REMEDY);
    } else {
        return true;
    }
    memcpy(program_path, target_path, PATH_MAX);
    return true;
}
