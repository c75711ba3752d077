/* Builds and runs the stockade_request of a workload. Every sandbox that the service creates
 * starts here, and no caller disables a layer. */
#pragma once

#include "service/broker/job_context.h"

/* A request, and storage for the one path and the one variable that a job may add. */
struct launch {
    struct stockade_request request;
    struct stockade_path paths[MAX_BASE_PATHS + 1];
    size_t variable_count;
    const char *environment[MAX_BASE_VARIABLES + 2]; /* ends with nullptr */
};

/* Applies the settings that all workloads share. The wall time is unlimited. */
void launch_init(struct launch *launch, const struct job_context *job, const char *const *argv);
void launch_add_path(struct launch *launch, struct stockade_path path);

/* entry is "NAME=value". It overrides a base variable of the same name. */
void launch_add_variable(struct launch *launch, const char *entry);

/* Stores the result in job->report. If the sandbox failed, also sets job->report.error and returns
 * false. A program that cannot be executed is not a sandbox failure. */
bool launch_run(struct launch *launch, struct job_context *job);
