#include "judger/visible_paths.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/path.h"

struct path_context {
    struct job *job;
    char cwd[PATH_MAX]; /* the caller's; empty if it has been removed */
    bool needs_cwd;     /* the program must start in cwd */
};

/* Mounting a reserved path would expose the host, or hide a mount of the sandbox itself. */
static bool is_reserved_path(const char *path)
{
    if (path_is_within(path, "/dev/shm"))
        return strcmp(path, "/dev/shm") == 0;
    return strcmp(path, "/") == 0 || strcmp(path, "/tmp") == 0 || path_is_within(path, "/proc") ||
           path_is_within(path, "/sys") || path_is_within(path, "/dev");
}

/* Does nothing if path is within a path that job already has. */
static bool add_path(struct job *job, const char *path, bool writable, struct stockade_error *error)
{
    const struct stockade_path *existing_paths = job->paths.items;

    for (size_t i = 0; i < job->paths.count; i++)
        if (path_is_within(path, existing_paths[i].path))
            return true;
    struct stockade_path entry = {
        .path = job_format_string(job, error, "%s", path),
        .writable = writable,
    };
    return entry.path && array_append(&job->paths, &entry, sizeof entry, error);
}

/* Makes the directory of --output_path writable if --uid owns it: a compiler writes its executable
 * there, and a file-I/O submission its answer. The working directory is not used for this, because
 * a server's working directory often belongs to an earlier or concurrent submission. */
static bool add_output_directory(struct path_context *context, const struct judger_config *config,
                                 struct stockade_error *error)
{
    const char *output_path = config->strings[OUTPUT_PATH];
    char directory[PATH_MAX];
    char resolved[PATH_MAX];
    struct stat metadata;

    if (!output_path)
        return true;
    int length = (int)(basename(output_path) - output_path); /* includes the last slash */
    if (!path_format(directory, "%.*s.", length, output_path) || !realpath(directory, resolved) ||
        is_reserved_path(resolved) || stat(resolved, &metadata) != 0 ||
        metadata.st_uid != config->integers[UID])
        return true;
    context->needs_cwd = strcmp(resolved, context->cwd) == 0;
    if (!add_path(context->job, resolved, true, error))
        return false;
    /* Also add the unresolved path: the arguments may use the same symbolic link. */
    directory[length > 1 ? length - 1 : length] = '\0';
    return directory[0] != '/' || strstr(directory, "/.") ||
           add_path(context->job, directory, true, error);
}

/* Sets resolved and returns true if path is a regular file or a directory, and is not reserved. */
static bool resolve_exposable_path(const char *path, char resolved[PATH_MAX])
{
    struct stat metadata;

    return stat(path, &metadata) == 0 && (S_ISREG(metadata.st_mode) || S_ISDIR(metadata.st_mode)) &&
           realpath(path, resolved) && !is_reserved_path(resolved);
}

static bool add_path_if_exposable(struct path_context *context, const char *path,
                                  struct stockade_error *error)
{
    char resolved[PATH_MAX];

    if (!resolve_exposable_path(path, resolved))
        return true;
    context->needs_cwd |= path[0] != '/';
    return add_path(context->job, path[0] == '/' ? path : resolved, false, error);
}

/* Adds, read-only, each path in *argument. An argument may be a path, a colon-separated list such
 * as a class path, or an option that ends with either. */
static bool add_argument_paths(struct path_context *context, const char **argument,
                               struct stockade_error *error)
{
    char resolved[PATH_MAX];
    const char *cursor = *argument;

    /* The working directory may not exist in the sandbox, so "../" is made absolute. */
    if (strncmp(cursor, "../", 3) == 0 && resolve_exposable_path(cursor, resolved)) {
        cursor = *argument = job_format_string(context->job, error, "%s", resolved);
        if (!cursor)
            return false;
    }
    if (cursor[0] == '-')
        cursor = strchrnul(cursor, '/');
    while (*cursor) {
        char path[PATH_MAX];
        size_t length = strcspn(cursor, ":");

        if (path_format(path, "%.*s", (int)length, cursor) &&
            !add_path_if_exposable(context, path, error))
            return false;
        cursor += length + (cursor[length] == ':');
    }
    return true;
}

bool add_visible_paths(const struct judger_config *config, bool can_write_files, struct job *job,
                       struct stockade_error *error)
{
    const char **argv = job->argv.items;
    struct path_context context;

    context.job = job;
    context.needs_cwd = false;
    if (!can_write_files && job->argv.count == 1)
        return true;
    if (!getcwd(context.cwd, sizeof context.cwd))
        context.cwd[0] = '\0';
    if (can_write_files && !add_output_directory(&context, config, error))
        return false;
    for (size_t i = 1; i < job->argv.count; i++)
        if (!add_argument_paths(&context, &argv[i], error))
            return false;
    if (!context.needs_cwd || !context.cwd[0])
        return true;
    job->request.workdir = job_format_string(job, error, "%s", context.cwd);
    return job->request.workdir != nullptr;
}
