#include "lib/supervisor/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/environment.h"
#include "common/error.h"
#include "common/path.h"
#include "common/sys.h"
#include "lib/filesystem/mapping_list.h"
#include "lib/filesystem/request_mappings.h"
#include "lib/filesystem/shared_libraries.h"
#include "lib/filesystem/visibility.h"
#include "lib/supervisor/program_environment.h"

static constexpr size_t MAX_ARGUMENT_BYTES = 2 << 20;
static constexpr size_t MAX_VARIABLES = 4096;

static size_t count_strings(const char *const *strings)
{
    size_t count = 0;

    while (strings && strings[count])
        count++;
    return count;
}

/* The space that strings and their pointers take on the program's stack. */
static size_t count_bytes(const char *const *strings)
{
    size_t byte_count = 0;

    for (; strings && *strings; strings++)
        byte_count += strlen(*strings) + 1 + sizeof *strings;
    return byte_count;
}

static bool validate_argument_sizes(const struct stockade_request *request,
                                    struct stockade_error *error)
{
    size_t byte_count = count_bytes(request->argv) + count_bytes(request->env);
    size_t variable_count = count_strings(request->env);

    if (byte_count > MAX_ARGUMENT_BYTES)
        return error_set(error, "the arguments and environment take %zu bytes; the maximum is %zu",
                         byte_count, MAX_ARGUMENT_BYTES);
    return variable_count <= MAX_VARIABLES ||
           error_set(error, "the environment has %zu variables; the maximum is %zu", variable_count,
                     MAX_VARIABLES);
}

static long check_executable(const char *path)
{
    struct stat metadata = {};

    TRY(SYS(newfstatat, AT_FDCWD, path, &metadata, 0));
    if (S_ISDIR(metadata.st_mode))
        return -EISDIR;
    return S_ISREG(metadata.st_mode) && (metadata.st_mode & 0111) ? 0 : -EACCES;
}

/* Sets errno on failure. */
static bool find_host_program(const struct discovery *discovery,
                              const struct stockade_request *request, char path[PATH_MAX])
{
    STRING_LIST_CLEANUP struct string_list directories = {};
    const char *name = request->argv[0];
    const char *requested_path = environment_get(request->env, "PATH");
    char candidate[PATH_MAX];

    if (strchr(name, '/'))
        return path_make_absolute(name, path) && check_status(check_executable(path));
    if (requested_path)
        string_list_split(&directories, requested_path, ':');
    else
        discovery_get_search_path(discovery, &directories);
    if (directories.out_of_memory)
        return fail_with_errno(ENOMEM);
    for (size_t i = 0; *name && i < directories.count; i++)
        if (path_format(candidate, "%s/%s", directories.items[i], name) &&
            check_executable(candidate) == 0)
            return path_make_absolute(candidate, path);
    return fail_with_errno(ENOENT);
}

static bool set_program(struct launch_config *launch, const char *path,
                        struct stockade_error *error)
{
    return (launch->program = strdup(path)) || error_set_errno(error, "cannot start %s", path);
}

static bool use_host_program(struct sandbox *sandbox, const char *path,
                             struct stockade_error *error)
{
    struct launch_config *launch = &sandbox->config.launch;

    if (!sandbox_has_layer(sandbox, STOCKADE_LAYER_MOUNT)) {
        AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
        if (fd < 0 || (launch->program_fd = duplicate_fd_above_targets(fd)) < 0)
            return error_set_errno(error, "cannot start %s", path);
    }
    return set_program(launch, path, error) && map_program_file(sandbox, path, error);
}

/* Resolves wrappers and shims from path to the real interpreter, and maps its installation. */
static bool use_host_runtime(struct sandbox *sandbox, const struct stockade_request *request,
                             const struct stockade_profile *profile, const char *path,
                             struct runtime_command *command, struct stockade_error *error)
{
    const struct discovery *discovery = &sandbox->host->discovery;
    struct string_list *environment = &sandbox->config.launch.env;
    STRING_LIST_CLEANUP struct string_list search_path = {};
    [[gnu::cleanup(runtime_paths_free)]] struct runtime_paths runtime_paths = {};
    [[gnu::cleanup(trust_free)]] struct trust trust;
    const struct runtime_search search = {&trust,
                                          &search_path,
                                          (const char *const *)environment->items,
                                          profile->toolchains,
                                          &runtime_paths,
                                          discovery->config->env.items};

    trust_init(&trust, request);
    discovery_get_search_path(discovery, &search_path);
    if (!runtime_resolve_command(&search, path, command, error))
        return false;
    if (search_path.out_of_memory || command->arguments.out_of_memory ||
        command->exports.out_of_memory || !runtime_paths_are_complete(&runtime_paths))
        return error_set(error, "out of memory");
    if (*command->unexposed_path &&
        sandbox_has_layer(sandbox, STOCKADE_LAYER_MOUNT | STOCKADE_LAYER_LANDLOCK) &&
        !is_host_path_visible(sandbox, command->unexposed_path) &&
        !(sandbox->hidden_library = strdup(command->unexposed_path)))
        return error_set(error, "out of memory");
    return environment_set_all(environment, (const char *const *)command->exports.items, error) &&
           mappings_add_runtime(&sandbox->shared.request_mappings, &runtime_paths, error) &&
           use_host_program(sandbox, command->program, error);
}

/* Whether argv[0] is resolved inside the sandbox instead of on the host. */
static bool is_program_inside(const struct stockade_request *request)
{
    return request->program_inside ||
           (request->copy_in_count > 0 && path_is_within(request->argv[0], BOX_PATH));
}

/* The host file from which a program in /box is copied, or nullptr. */
static const char *find_copied_program(const struct stockade_request *request)
{
    const char *name = request->argv[0];

    if (path_is_within(name, BOX_PATH))
        name += strlen(BOX_PATH);
    else if (strncmp(name, "./", 2) == 0 && !request->workdir)
        name += 1;
    else
        return nullptr;
    for (size_t i = 0; *name && i < request->copy_in_count; i++)
        if (request->copy_in[i].name && strcmp(request->copy_in[i].name, name + 1) == 0)
            return request->copy_in[i].path;
    return nullptr;
}

/* argv is the program, then the arguments of the profile, of a wrapper and of the request. */
static bool build_arguments(struct sandbox *sandbox, const struct stockade_request *request,
                            const struct stockade_profile *profile,
                            const struct string_list *wrapper_arguments,
                            struct stockade_error *error)
{
    struct launch_config *launch = &sandbox->config.launch;
    struct string_list *added = &sandbox->added_arguments;
    char expanded[MAX_EXPANDED_ENTRY_SIZE];

    for (const char *const *entry = profile->arguments; *entry; entry++) {
        const char *argument = profile_get_program_argument(*entry, launch->program);
        if (!argument)
            continue;
        if (!expand_profile_entry(sandbox, profile, argument, expanded, error))
            return false;
        string_list_append(added, expanded, sizeof expanded);
    }
    for (size_t i = 0; i < wrapper_arguments->count; i++)
        string_list_append(added, wrapper_arguments->items[i], PATH_MAX);

    size_t request_count = count_strings(request->argv);
    launch->argv = (char **)calloc(request_count + added->count + 1, sizeof *launch->argv);
    if (!launch->argv || added->out_of_memory)
        return error_set(error, "cannot build the arguments: out of memory");
    /* A runtime locates its installation from argv[0]. */
    launch->argv[0] = profile->runtime ? launch->program : (char *)request->argv[0];
    for (size_t i = 0; i < added->count; i++)
        launch->argv[1 + i] = added->items[i];
    for (size_t i = 1; i < request_count; i++)
        launch->argv[added->count + i] = (char *)request->argv[i];
    return true;
}

bool program_prepare(struct sandbox *sandbox, const struct stockade_request *request,
                     const struct stockade_profile *profile, int *start_errno,
                     struct stockade_error *error)
{
    struct launch_config *launch = &sandbox->config.launch;
    const char *name = request->argv[0];
    [[gnu::cleanup(runtime_command_free)]] struct runtime_command command = {};
    char path[PATH_MAX];

    if (!validate_argument_sizes(request, error)) {
        *start_errno = E2BIG;
        return false;
    }
    if (!build_program_environment(sandbox, request, profile, error))
        return false;
    launch->cpu = request->cpu;
    launch->workdir = request->workdir ? request->workdir : BOX_PATH;
    if (sandbox->host_scratch_path && strcmp(launch->workdir, BOX_PATH) == 0)
        launch->workdir = sandbox->host_scratch_path;

    if (is_program_inside(request)) {
        const char *search_path = environment_get((const char *const *)launch->env.items, "PATH");
        if (!strchr(name, '/'))
            launch->search_path = search_path ? search_path : DEFAULT_PATH;
        if (!set_program(launch, name, error))
            return false;
    } else if (!find_host_program(&sandbox->host->discovery, request, path)) {
        *start_errno = errno;
        return error_set_errno(
            error, strchr(name, '/') ? "cannot start %s" : "cannot find %s in PATH", name);
    } else if (profile->runtime
                   ? !use_host_runtime(sandbox, request, profile, path, &command, error)
                   : !use_host_program(sandbox, path, error)) {
        return false;
    }

    const char *host_file =
        is_program_inside(request) ? find_copied_program(request) : launch->program;
    return (!host_file || map_shared_libraries(sandbox, request, host_file, error)) &&
           build_arguments(sandbox, request, profile, &command.arguments, error);
}
