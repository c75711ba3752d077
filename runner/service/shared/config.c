#include "service/shared/config.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "common/macros.h"
#include "service/shared/allocation.h"
#include "service/shared/setting.h"
#include "service/shared/uuid.h"

#define FIELD(name) offsetof(struct config, name)

static constexpr int64_t DEFAULT_WORKLOAD_ID = 2001;

static const struct string_setting {
    const char *name;
    size_t offset;
    const char *default_value;
} STRING_SETTINGS[] = {
    {"HOST", FIELD(host), "127.0.0.1"},
    {"PTH_BRIDGE_URL", FIELD(bridge_upstream_url), "http://pi-platform:3000"},
    {"PTH_MEMORY_BRIDGE", FIELD(workload_bridge_url), "http://localhost:8080/kernel/memory-bridge"},
    {"PTH_EXEC_PRIVATE_ROOT", FIELD(private_root), nullptr},
    {"PTH_COMPILED_CACHE_DIR", FIELD(cache_directory), nullptr},
    {"PTH_DEBUG_WORKDIR", FIELD(debug_directory), "/data/workspaces"},
    {"STOCKADE_WORKSPACES", FIELD(workspaces_root), nullptr},
    {"STOCKADE_USER", FIELD(front_user), "nobody"},
    {"STOCKADE_PROFILE", FIELD(profile_name), "service"},
    {"STOCKADE_PATHS", FIELD(extra_paths), ""},
};

/* If maximum is not 0, a value is clamped to the range. Otherwise a value below 1 is replaced by
 * default_value. */
static const struct number_setting {
    const char *name;
    size_t offset;
    int64_t default_value, minimum, maximum;
} NUMBER_SETTINGS[] = {
    {"PORT", FIELD(port), 8080, 0, 0},
    {"PTH_KERNEL_POOL_SIZE", FIELD(pool_size), 24, 1, 256},
    {"PTH_KERNEL_ACQUIRE_TIMEOUT_MS", FIELD(acquire_timeout_ms), 10'000, 0, 0},
    {"PTH_KERNEL_ENTRY_TTL_MS", FIELD(entry_ttl_ms), 1'800'000, 0, 0},
    {"PTH_COMPILED_CACHE_MAX_MB", FIELD(cache_max_mib), 200, 0, 0},
    {"PTH_COMPILED_MAX_CACHE", FIELD(cache_max_entries), 50, 0, 0},
    {"PTH_COMPILED_TIMEOUT_MS", FIELD(compile_timeout_ms), 60'000, 0, 0},
    {"PTH_COMPILED_CONCURRENCY", FIELD(compile_concurrency), 4, 0, 64},
    {"PTH_DEBUG_SESSIONS", FIELD(max_debug_sessions), 4, 1, 64},
    {"PTH_DEBUG_IDLE_MS", FIELD(debug_idle_timeout_ms), 1'800'000, 0, 0},
    {"PTH_WORKLOAD_UID", FIELD(workload_uid), 0, 0, 0},
    {"PTH_WORKLOAD_GID", FIELD(workload_gid), 0, 0, 0},
    {"PTH_WORKSPACE_OWNER_UID", FIELD(owner_uid), 1000, 0, 0},
    {"PTH_WORKSPACE_OWNER_GID", FIELD(owner_gid), 1000, 0, 0},
    {"STOCKADE_INSTANCE", FIELD(instance), NO_INSTANCE, 0, 255},
    {"STOCKADE_MAX_JOBS", FIELD(max_jobs), 128, 1, 1024},
    {"STOCKADE_MAX_CONNECTIONS", FIELD(max_connections), 2048, 0, 0},
    {"STOCKADE_REQUEST_TIMEOUT_MS", FIELD(request_timeout_ms), 10'000, 0, 0},
    {"STOCKADE_RESULT_TTL_MS", FIELD(result_ttl_ms), 60'000, 0, 0},
    {"STOCKADE_BRIDGE_TIMEOUT_MS", FIELD(bridge_timeout_ms), 35'000, 0, 0},
    {"STOCKADE_DEBUG_TIMEOUT_MS", FIELD(debug_timeout_ms), 60'000, 0, 0},
    {"STOCKADE_DRAIN_MS", FIELD(drain_timeout_ms), 5000, 0, 600'000},
};

static const struct limit_setting {
    const char *name;
    size_t offset;
    bool (*parse)(const char *text, uint64_t *value, struct stockade_error *error);
} LIMIT_SETTINGS[] = {
    {"STOCKADE_CPU_TIME", FIELD(limits.cpu_time_us), stockade_parse_duration},
    {"STOCKADE_MEMORY", FIELD(limits.memory_bytes), stockade_parse_size},
    {"STOCKADE_PROCESSES", FIELD(limits.processes), stockade_parse_count},
    {"STOCKADE_SCRATCH", FIELD(limits.scratch_bytes), stockade_parse_size},
};

static void *get_field(struct config *config, size_t offset)
{
    return (char *)config + offset;
}

static void load_string(struct config *config, const struct string_setting *setting)
{
    const char *text = get_setting(setting->name);
    const char **field = get_field(config, setting->offset);

    *field = text ? text : setting->default_value;
}

static void load_number(struct config *config, const struct number_setting *setting)
{
    const char *text = get_setting(setting->name);
    int64_t *field = get_field(config, setting->offset);
    char *end;

    *field = setting->default_value;
    if (!text)
        return;
    double value = strtod(text, &end);
    bool is_number = end != text && !end[strspn(end, " \t\r\n")] && isfinite(value);
    if (is_number && setting->maximum)
        *field = (int64_t)fmin(fmax(value, setting->minimum), setting->maximum);
    else if (is_number && value >= 1)
        *field = (int64_t)fmin(value, INT32_MAX);
    if (!is_number || (double)*field != value)
        stockade_log(&config->log, STOCKADE_LOG_WARN,
                     "%s=%s is not an integer in the allowed range; using %" PRId64, setting->name,
                     text, *field);
}

static bool load_limit(struct config *config, const struct limit_setting *setting,
                       struct stockade_error *error)
{
    const char *text = get_setting(setting->name);

    return !text || setting->parse(text, get_field(config, setting->offset), error) ||
           error_prepend_context(error, "%s", setting->name);
}

static bool load_log_level(struct stockade_log *log, struct stockade_error *error)
{
    static const char *const level_names[] = {"debug", "info", "warn", "error"};
    const char *name = get_setting("STOCKADE_LOG_LEVEL");

    *log = (struct stockade_log){STDERR_FILENO, STOCKADE_LOG_INFO};
    for (size_t i = 0; name && i < ARRAY_SIZE(level_names); i++)
        if (!strcasecmp(name, level_names[i])) {
            log->level = i;
            return true;
        }
    return !name ||
           error_set(error, "STOCKADE_LOG_LEVEL: \"%s\" is not debug, info, warn or error", name);
}

/* Creates directory with mode 0700, and its missing parents with mode 0755. */
static bool create_directories(const char *directory)
{
    AUTO_FREE char *path = duplicate_string(directory);

    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0755) < 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return mkdir(path, 0700) == 0 || errno == EEXIST;
}

/* If *directory is unset, sets it to default_path if that exists. Otherwise creates fallback_name
 * in the service's state directory and uses that. */
static bool apply_default_directory(const struct config *config, const char **directory,
                                    const char *default_path, const char *fallback_name,
                                    struct stockade_error *error)
{
    const char *state_directory = get_setting("STATE_DIRECTORY");
    const char *home = get_setting("HOME");

    if (*directory)
        return true;
    *directory = default_path;
    if (access(default_path, F_OK) == 0)
        return true;
    if (state_directory)
        *directory = format_string("%s/%s", state_directory, fallback_name);
    else if (geteuid() == 0 || !home)
        *directory = format_string("/var/lib/stockaded/%s", fallback_name);
    else
        *directory = format_string("%s/.local/state/stockaded/%s", home, fallback_name);
    stockade_log(&config->log, STOCKADE_LOG_INFO, "%s does not exist; using %s", default_path,
                 *directory);
    return create_directories(*directory) || error_set_errno(error, "cannot create %s", *directory);
}

static bool check_absolute_path(const char *name, const char *path, struct stockade_error *error)
{
    return !path || path[0] == '/' ||
           error_set(error, "%s: %s must be an absolute path", name, path);
}

static bool prepare_directories(struct config *config, struct stockade_error *error)
{
    return apply_default_directory(config, &config->workspaces_root, "/data/workspaces",
                                   "workspaces", error) &&
           apply_default_directory(config, &config->cache_directory, "/data/compiled-cache/c",
                                   "compiled-cache", error) &&
           check_absolute_path("STOCKADE_WORKSPACES", config->workspaces_root, error) &&
           check_absolute_path("PTH_COMPILED_CACHE_DIR", config->cache_directory, error) &&
           check_absolute_path("PTH_EXEC_PRIVATE_ROOT", config->private_root, error) &&
           check_absolute_path("PTH_DEBUG_WORKDIR", config->debug_directory, error) &&
           (create_directories(config->cache_directory) ||
            error_set_errno(error, "cannot create PTH_COMPILED_CACHE_DIR %s",
                            config->cache_directory));
}

bool config_load(struct config *config, struct stockade_error *error)
{
    if (!load_log_level(&config->log, error))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(STRING_SETTINGS); i++)
        load_string(config, &STRING_SETTINGS[i]);
    for (size_t i = 0; i < ARRAY_SIZE(NUMBER_SETTINGS); i++)
        load_number(config, &NUMBER_SETTINGS[i]);
    for (size_t i = 0; i < ARRAY_SIZE(LIMIT_SETTINGS); i++)
        if (!load_limit(config, &LIMIT_SETTINGS[i], error))
            return false;
    if (config->port > UINT16_MAX)
        return error_set(error, "PORT must be from 1 to 65535, not %" PRId64, config->port);
    if (config->workload_uid && config->workload_gid)
        config->workload_home = "/home/workload";
    else
        config->workload_uid = config->workload_gid = DEFAULT_WORKLOAD_ID;
    return prepare_directories(config, error);
}
