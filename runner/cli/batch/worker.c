#include "cli/batch/worker.h"

#include <stdlib.h>
#include <string.h>

#include "common/error.h"

void worker_reset(struct worker *worker)
{
    /* Free the runner first: the sandbox that it has prepared ahead points to a profile. */
    if (worker->runner)
        stockade_runner_free(worker->runner);
    worker->runner = nullptr;
    while (worker->profile_count > 0) {
        struct cached_profile *entry = &worker->profiles[--worker->profile_count];

        stockade_profile_close(entry->profile);
        free(entry->path);
    }
}

static bool is_file_unchanged(const struct stat *cached, const struct stat *current)
{
    return cached->st_dev == current->st_dev && cached->st_ino == current->st_ino &&
           cached->st_size == current->st_size &&
           cached->st_ctim.tv_sec == current->st_ctim.tv_sec &&
           cached->st_ctim.tv_nsec == current->st_ctim.tv_nsec;
}

static bool is_builtin_profile(const char *name)
{
    for (size_t i = 0; stockade_profile_builtin_name(i); i++)
        if (strcmp(name, stockade_profile_builtin_name(i)) == 0)
            return true;
    return false;
}

const stockade_profile *worker_get_profile(struct worker *worker, const char *name_or_path,
                                           struct stockade_error *error)
{
    struct cached_profile new_entry;

    if (is_builtin_profile(name_or_path)) /* static data, which need not be closed */
        return stockade_profile_open(name_or_path, error);
    if (stat(name_or_path, &new_entry.metadata) != 0)
        new_entry.metadata = (struct stat){};
    for (size_t i = 0; i < worker->profile_count; i++) {
        const struct cached_profile *entry = &worker->profiles[i];

        if (strcmp(entry->path, name_or_path) == 0 &&
            is_file_unchanged(&entry->metadata, &new_entry.metadata))
            return entry->profile;
    }
    new_entry.path = strdup(name_or_path);
    if (!new_entry.path) {
        error_set(error, "out of memory");
        return nullptr;
    }
    new_entry.profile = stockade_profile_open(name_or_path, error);
    if (!new_entry.profile) {
        free(new_entry.path);
        return nullptr;
    }
    if (worker->profile_count == PROFILE_CACHE_SIZE)
        worker_reset(worker);
    worker->profiles[worker->profile_count++] = new_entry;
    return new_entry.profile;
}

bool worker_run_job(struct worker *worker, struct job *job, const struct outputs *outputs,
                    struct stockade_result *result, struct stockade_error *error)
{
    if (job->profile_name) {
        job->request.profile = worker_get_profile(worker, job->profile_name, error);
        if (!job->request.profile)
            return false;
    }
    worker->log = outputs->log;
    if (!worker->runner)
        worker->runner = stockade_runner_new(
            &(struct stockade_options){.log = &worker->log, .prepare_ahead = true});
    if (!worker->runner)
        return error_set(error, "out of memory");
    outputs_set_protected_fds(outputs, &job->request);
    stockade_run(worker->runner, job_get_request(job), result);
    return true;
}
