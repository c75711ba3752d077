#include "service/broker/launch.h"

#include <string.h>

void launch_init(struct launch *launch, const struct job_context *job, const char *const *argv)
{
    const struct broker *broker = job->broker;
    struct stockade_request *request = &launch->request;

    *launch = (struct launch){.variable_count = broker->base_variable_count};
    memcpy(launch->environment, broker->base_environment, sizeof broker->base_environment);
    memcpy(launch->paths, broker->base_paths, sizeof broker->base_paths);
    stockade_request_init(request);
    request->argv = argv;
    request->program_inside = true;
    request->env = launch->environment;
    request->paths = launch->paths;
    request->path_count = broker->base_path_count;
    request->profile = broker->profile;
    request->limits = broker->config->limits;
    request->limits.wall_time_us = STOCKADE_UNLIMITED;
    request->limits.output_bytes = request->limits.scratch_bytes;
    request->uid = broker->config->workload_uid;
    request->gid = broker->config->workload_gid;
    request->cancel_fd = job->socket_fd;
}

void launch_add_path(struct launch *launch, struct stockade_path path)
{
    launch->paths[launch->request.path_count++] = path;
}

void launch_add_variable(struct launch *launch, const char *entry)
{
    launch->environment[launch->variable_count++] = entry;
}

bool launch_run(struct launch *launch, struct job_context *job)
{
    struct stockade_result *result = &job->report.result;

    if (stockade_run(job->runner, &launch->request, result) != STOCKADE_SANDBOX_ERROR ||
        result->start_errno)
        return true;
    return http_error_set(&job->report.error, 500, "sandbox error: %s", result->error.message);
}
