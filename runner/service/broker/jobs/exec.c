#include "service/broker/jobs/exec.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "service/broker/launch.h"
#include "service/broker/workspace.h"
#include "service/shared/allocation.h"
#include "service/shared/file_io.h"

struct command {
    const char *cwd;
    const char **argv;
    const char **environment; /* part of the allocation of argv */
};

static const char *get_next_string(const char *string)
{
    return string + strlen(string) + 1;
}

/* strings is the contents of EXEC_FD_STRINGS, followed by a NUL that size does not count. */
static bool parse_command(struct command *command, const struct job_context *job,
                          const char *strings, size_t size)
{
    const struct broker *broker = job->broker;
    size_t argument_count = job->request.argument_count, string_count = 0;
    const char *end = strings + size;

    for (const char *string = strings; string < end; string = get_next_string(string))
        string_count++;
    if (argument_count == 0 || string_count <= argument_count)
        return false;
    command->cwd = strings;
    command->argv = allocate_zeroed((string_count + 1 + MAX_BASE_VARIABLES) * sizeof(char *));
    command->environment = command->argv + argument_count + 1;
    memcpy(command->environment, broker->base_environment,
           broker->base_variable_count * sizeof(char *));

    const char *string = get_next_string(command->cwd);
    for (size_t i = 0; i < argument_count; i++, string = get_next_string(string))
        command->argv[i] = string;
    for (size_t i = broker->base_variable_count; string < end;
         i++, string = get_next_string(string))
        command->environment[i] = string;
    return true;
}

static void run_command(struct job_context *job, const struct command *command)
{
    struct job_report *report = &job->report;
    [[gnu::cleanup(workspace_close)]] struct workspace workspace;
    struct launch launch;

    if (!workspace_open(&workspace, job->broker->config, command->cwd, job->request.id,
                        &report->error))
        return;
    if (job->request.report_start)
        job_send_report(job);
    launch_init(&launch, job, command->argv);
    launch_add_path(&launch, workspace.mapping);
    launch.request.workdir = workspace.mapping.inside;
    launch.request.env = command->environment;
    launch.request.limits.wall_time_us = job->request.timeout_ms * US_PER_MS;
    launch.request.streams[STDOUT_FILENO].fd = job->fds[EXEC_FD_STDOUT];
    launch.request.streams[STDERR_FILENO].fd = job->fds[EXEC_FD_STDERR];
    report->has_run = launch_run(&launch, job);
    if (report->has_run)
        workspace_copy_back(&workspace, &report->error);
}

void run_exec_job(struct job_context *job)
{
    struct command command = {};
    size_t size;
    AUTO_FREE char *strings = read_regular_file(job->fds[EXEC_FD_STRINGS], MAX_BODY_BYTES, &size);

    if (strings && job->request.timeout_ms && uuid_is_valid(job->request.id) &&
        parse_command(&command, job, strings, size))
        run_command(job, &command);
    else
        http_error_set(&job->report.error, 500, "the broker received a malformed command");
    free(command.argv);
}
