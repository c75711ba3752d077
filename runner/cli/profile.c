#include "cli/profile.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/cancellation.h"
#include "cli/command_line.h"
#include "cli/diagnostics.h"
#include "common/error.h"
#include "common/sys.h"

static const char USAGE[] =
    "Usage: stockade profile list\n"
    "       stockade profile show NAME|FILE [--json]\n"
    "       stockade profile export NAME|FILE --format bpf|oci [--output FILE]\n"
    "List the built-in profiles, show a profile merged with those that it extends, or\n"
    "export its system call filter.\n";

static bool select_format(const struct job *job, enum option_scope scope,
                          enum stockade_export_format *format, struct stockade_error *error)
{
    if (scope == SCOPE_PROFILE_SHOW)
        *format = job->print_json ? STOCKADE_EXPORT_JSON : STOCKADE_EXPORT_YAML;
    else if (job->export_format && strcasecmp(job->export_format, "bpf") == 0)
        *format = STOCKADE_EXPORT_BPF;
    else if (job->export_format && strcasecmp(job->export_format, "oci") == 0)
        *format = STOCKADE_EXPORT_OCI;
    else
        return error_set(error, "export needs --format bpf or --format oci");
    return true;
}

/* Does not use sys_copy_data, because path may be a device that sendfile does not support. */
static bool copy_to_path(int source_fd, const char *path, struct stockade_error *error)
{
    char buffer[4096];
    off_t offset = 0;
    ssize_t read_count = 0;
    int fd = stockade_open_output(path, O_TRUNC, error);

    if (fd < 0)
        return false;
    while ((read_count = pread(source_fd, buffer, sizeof buffer, offset)) > 0 &&
           write_until_cancelled(fd, buffer, (size_t)read_count, -1))
        offset += read_count;
    return (close(fd) == 0 && read_count == 0) || error_set_errno(error, "cannot write %s", path);
}

/* Writes to stdout if path is nullptr or "-". */
static bool export_profile(const char *profile_name, enum stockade_export_format format,
                           const char *path, struct stockade_error *error)
{
    if (!path || strcmp(path, "-") == 0) {
        if (format == STOCKADE_EXPORT_BPF && isatty(STDOUT_FILENO))
            return error_set(error, "cannot write binary BPF to a terminal; add --output FILE");
        return stockade_profile_export(profile_name, format, STDOUT_FILENO, error);
    }
    /* Export to a memfd first, so that an invalid profile does not truncate an existing file. */
    AUTO_CLOSE int temporary_fd = memfd_create("export", MFD_CLOEXEC);
    if (temporary_fd < 0)
        return error_set_errno(error, "cannot create a temporary file");
    return stockade_profile_export(profile_name, format, temporary_fd, error) &&
           copy_to_path(temporary_fd, path, error);
}

static bool execute_action(const struct job *job, enum option_scope scope, const char *profile_name,
                           struct stockade_error *error)
{
    enum stockade_export_format format = STOCKADE_EXPORT_YAML;

    if (scope == SCOPE_HELP_ONLY) { /* profile list */
        for (size_t i = 0; stockade_profile_builtin_name(i); i++)
            printf("%s\n", stockade_profile_builtin_name(i));
        return true;
    }
    if (!profile_name)
        return error_set(error,
                         "no profile given; \"stockade profile list\" prints the built-in names");
    return select_format(job, scope, &format, error) &&
           export_profile(profile_name, format, job->export_path, error);
}

int execute_profile_command(char **arguments)
{
    struct stockade_error error = {};
    const char *action = arguments[0] ? arguments[0] : "";
    const char *profile_name = nullptr;
    enum option_scope scope = SCOPE_HELP_ONLY;
    struct job job;

    if (strcmp(action, "--help") == 0 || strcmp(action, "-h") == 0)
        return print_help(USAGE, SCOPE_PROFILE_SHOW | SCOPE_PROFILE_EXPORT);
    if (strcmp(action, "show") == 0) {
        scope = SCOPE_PROFILE_SHOW;
    } else if (strcmp(action, "export") == 0) {
        scope = SCOPE_PROFILE_EXPORT;
    } else if (strcmp(action, "list") != 0) {
        error_set(&error, "profile needs list, show or export; see \"stockade profile --help\"");
        return print_error(&error);
    }
    job_init(&job);
    bool is_valid = parse_all_arguments(arguments + 1, scope, &job,
                                        scope == SCOPE_HELP_ONLY ? nullptr : &profile_name, &error);
    if (job.print_help)
        return print_help(USAGE, scope);
    if (!is_valid || !execute_action(&job, scope, profile_name, &error))
        return print_error(&error);
    return flush_stdout();
}
