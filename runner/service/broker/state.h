/* The state that the broker's threads share. Only the atomic fields change after broker_init. */
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "service/shared/config.h"

static constexpr size_t MAX_BASE_VARIABLES = 16;
static constexpr size_t MAX_BASE_PATHS = 16;

struct broker {
    const struct config *config;
    stockade_profile *profile, *debug_profile;
    const char *search_path; /* the PATH of workloads */
    char shell_helper_path[PATH_MAX];

    /* The variables and the paths that every workload receives. */
    const char *base_environment[MAX_BASE_VARIABLES];
    size_t base_variable_count;
    struct stockade_path base_paths[MAX_BASE_PATHS];
    size_t base_path_count;

    /* Set by jobs/probe.c, from the result of a test run. */
    atomic_bool has_all_layers, has_unique_uid;
};
