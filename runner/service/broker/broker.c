#include "service/broker/broker.h"

#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/macros.h"
#include "common/path.h"
#include "service/broker/cache.h"
#include "service/broker/jobs/probe.h"
#include "service/broker/workspace.h"
#include "service/shared/allocation.h"

static void add_base_variable(struct broker *broker, const char *name, const char *value)
{
    broker->base_environment[broker->base_variable_count++] = format_string("%s=%s", name, value);
}

static void build_base_environment(struct broker *broker)
{
    static const char *const inherited_names[] = {
        "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TERM", "SHELL", "PYTHONUNBUFFERED", "PYTHONIOENCODING",
    };
    const char *home = broker->config->workload_home;

    for (size_t i = 0; i < ARRAY_SIZE(inherited_names); i++) {
        const char *value = getenv(inherited_names[i]);
        if (value)
            add_base_variable(broker, inherited_names[i], value);
    }
    add_base_variable(broker, "PATH", broker->search_path);
    add_base_variable(broker, "HOME", home ? home : "/box");
}

static bool build_base_paths(struct broker *broker, struct stockade_error *error)
{
    const struct config *config = broker->config;
    STRING_LIST_CLEANUP struct string_list extra_paths = {};

    if (config->workload_home)
        broker->base_paths[broker->base_path_count++].inside = config->workload_home;
    string_list_split(&extra_paths, config->extra_paths, ':');
    if (extra_paths.out_of_memory)
        abort();
    if (extra_paths.count > MAX_BASE_PATHS - broker->base_path_count)
        return error_set(error, "STOCKADE_PATHS has %zu paths; the limit is %zu", extra_paths.count,
                         MAX_BASE_PATHS - broker->base_path_count);
    for (size_t i = 0; i < extra_paths.count; i++) {
        const char *path = extra_paths.items[i];
        if (path[0] != '/' || access(path, F_OK) < 0)
            return error_set(error, "STOCKADE_PATHS: %s is not an existing absolute path", path);
        broker->base_paths[broker->base_path_count++].path = duplicate_string(path);
    }
    return true;
}

static char *resolve_path_if_exists(const char *path)
{
    char *resolved = realpath(path, nullptr);

    return resolved ? resolved : duplicate_string(path);
}

/* hidden_path may be nullptr. */
static bool check_disjoint_paths(const char *hidden_path, const char *visible_path,
                                 struct stockade_error *error)
{
    if (!hidden_path)
        return true;
    AUTO_FREE char *hidden = resolve_path_if_exists(hidden_path);
    AUTO_FREE char *visible = resolve_path_if_exists(visible_path);
    return !(path_is_within(hidden, visible) || path_is_within(visible, hidden)) ||
           error_set(error, "%s overlaps %s, which is visible to workloads; move one of them",
                     hidden_path, visible_path);
}

static bool check_visible_path(const struct config *config, const char *path,
                               struct stockade_error *error)
{
    return check_disjoint_paths(config->cache_directory, path, error) &&
           check_disjoint_paths(config->private_root, path, error);
}

/* Rejects settings under which a workload could reach the cache or another job's private copy. */
static bool check_directory_layout(const struct broker *broker, struct stockade_error *error)
{
    if (!check_visible_path(broker->config, broker->config->workspaces_root, error))
        return false;
    for (size_t i = 0; i < broker->base_path_count; i++) {
        const char *host_path = broker->base_paths[i].path;
        if (host_path && !check_visible_path(broker->config, host_path, error))
            return false;
    }
    return true;
}

static bool find_shell_helper(struct broker *broker, struct stockade_error *error)
{
    char executable[PATH_MAX];

    if (!realpath("/proc/self/exe", executable))
        return error_set_errno(error, "cannot resolve the path of the stockaded executable");
    (void)path_format(broker->shell_helper_path, "%s/stockaded-shell", dirname(executable));
    return access(broker->shell_helper_path, X_OK) == 0 ||
           error_set_errno(error, "cannot execute %s, which must be in the directory of stockaded",
                           broker->shell_helper_path);
}

/* This must precede the fork of the front. On cgroup v2 the first run moves its caller to a leaf
 * cgroup, which requires that the caller is the only process in its cgroup. */
static void run_test_sandbox(struct broker *broker)
{
    struct job_context job = {
        .broker = broker, .runner = abort_if_null(stockade_runner_new(nullptr)), .socket_fd = -1};

    run_probe_job(&job);
    stockade_runner_free(job.runner);
    if (!broker->has_all_layers)
        stockade_log(&broker->config->log, STOCKADE_LOG_ERROR,
                     "no workload can run until this is fixed: %s", job.report.error.cause.message);
}

bool broker_init(struct broker *broker, const struct config *config, struct stockade_error *error)
{
    *broker = (struct broker){.config = config};
    if (!(broker->profile = stockade_profile_open(config->profile_name, error)) ||
        !(broker->debug_profile = stockade_profile_open("service-debug", error)))
        return error_prepend_context(error, "STOCKADE_PROFILE");
    if (!(broker->search_path = stockade_get_search_path(error)))
        return false;
    build_base_environment(broker);
    if (!build_base_paths(broker, error) || !find_shell_helper(broker, error) ||
        !check_directory_layout(broker, error))
        return false;
    workspace_remove_orphaned_copies(config);
    cache_remove_orphaned_entries(config);
    cache_enforce_limits(config);
    run_test_sandbox(broker);
    return true;
}
