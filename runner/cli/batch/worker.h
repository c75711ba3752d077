/* The state that a batch thread reuses between requests: a runner and a cache of profiles. */
#pragma once

#include <sys/stat.h>

#include "cli/outputs.h"

static constexpr size_t PROFILE_CACHE_SIZE = 16;

struct cached_profile {
    char *path;
    struct stat metadata; /* zeroed if stat failed */
    stockade_profile *profile;
};

/* Zero-initialize it. */
struct worker {
    stockade_runner *runner;
    struct stockade_log log; /* runner points to this; it is set for each job */
    struct cached_profile profiles[PROFILE_CACHE_SIZE];
    size_t profile_count;
};

/* Returns a profile that worker owns, or nullptr on failure. A profile file is compiled again only
 * if it has changed. */
[[nodiscard]] const stockade_profile *
worker_get_profile(struct worker *worker, const char *name_or_path, struct stockade_error *error);

/* Sets result and returns true whatever the verdict. Fails only before stockade_run is called. */
[[nodiscard]] bool worker_run_job(struct worker *worker, struct job *job,
                                  const struct outputs *outputs, struct stockade_result *result,
                                  struct stockade_error *error);

/* Frees the runner and the profiles. worker remains usable. */
void worker_reset(struct worker *worker);
