#include "service/broker/jobs/probe.h"

#include <sys/stat.h>

#include "service/broker/cache.h"
#include "service/broker/launch.h"
#include "service/broker/tools.h"

static bool is_directory(const char *path)
{
    struct stat metadata;

    return path && stat(path, &metadata) == 0 && S_ISDIR(metadata.st_mode);
}

void run_probe_job(struct job_context *job)
{
    struct broker *broker = job->broker;
    struct job_report *report = &job->report;
    struct launch launch;

    if (!broker->has_all_layers) {
        launch_init(&launch, job, (const char *[]){"/bin/true", nullptr});
        if (launch_run(&launch, job)) {
            broker->has_unique_uid = !report->result.shared_uid;
            broker->has_all_layers = report->result.layers == STOCKADE_ALL_LAYERS;
        }
    }
    report->probe.has_all_layers = broker->has_all_layers;
    report->probe.has_unique_uid = broker->has_unique_uid;
    report->probe.has_workspaces_root = is_directory(broker->config->workspaces_root);
    report->probe.has_private_root = is_directory(broker->config->private_root);
    report->probe.cache_entry_count = cache_count_entries(broker->config);
}

void run_readiness_job(struct job_context *job)
{
    run_probe_job(job);
    if (job->report.probe.has_all_layers)
        get_tool_states(job, job->report.probe.tools);
}
