#include "service/broker/jobs/interpreter.h"

#include "service/broker/launch.h"
#include "service/guest/guest.h"
#include "service/shared/allocation.h"

static const char PYTHON_DRIVER_SOURCE[] = {
#embed "../../guest/kernel.py" suffix(, 0)
};

static void run_interpreter(struct launch *launch, struct job_context *job)
{
    AUTO_FREE char *bridge_variable =
        format_string("PTH_MEMORY_BRIDGE=%s", job->broker->config->workload_bridge_url);

    launch_add_variable(launch, bridge_variable);
    launch->request.limits.cpu_time_us = STOCKADE_UNLIMITED;
    launch->request.extra_fds = job->fds;
    launch->request.extra_fd_count = INTERPRETER_FD_COUNT;
    launch_run(launch, job);
}

void run_python_job(struct job_context *job)
{
    struct launch launch;

    launch_init(&launch, job,
                (const char *[]){"python3", "-u", "-c", PYTHON_DRIVER_SOURCE, nullptr});
    run_interpreter(&launch, job);
}

void run_bash_job(struct job_context *job)
{
    struct launch launch;

    launch_init(&launch, job, (const char *[]){GUEST_SHELL_HELPER, nullptr});
    launch_add_path(&launch, (struct stockade_path){.path = job->broker->shell_helper_path,
                                                    .inside = GUEST_SHELL_HELPER});
    run_interpreter(&launch, job);
}
