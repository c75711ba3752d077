#include "judger/request.h"

#include <string.h>
#include <unistd.h>

#include "cli/cancellation.h"
#include "cli/standard_fds.h"
#include "common/arithmetic.h"
#include "common/error.h"
#include "common/macros.h"
#include "judger/visible_paths.h"

/* Maps a value of --seccomp_rule_name to a built-in profile. */
struct rule_mapping {
    char rule_name[16];
    char program_prefix[8]; /* the basename of --exe_path must start with this */
    char profile_name[16];
    bool can_write_files;
};

/* The first match applies. An empty rule name still selects a filter: callers omit the rule for
 * compilers and for multithreaded runtimes. */
static const struct rule_mapping RULE_MAPPINGS[] = {
    {"c_cpp", "", "native-readonly", false},
    {"c_cpp_file_io", "", "native", true},
    {"general", "", "python-readonly", false},
    {"golang", "", "go", false},
    {"node", "", "node", true},
    {"", "javac", "compile", true},
    {"", "java", "java", true},
    {"", "node", "node", true},
    {"", "", "compile", true},
};

static const struct rule_mapping *find_rule_mapping(const struct judger_config *config)
{
    const char *rule_name = config->strings[SECCOMP_RULE_NAME];
    const char *program_name = basename(config->strings[EXE_PATH]);

    for (size_t i = 0; i < ARRAY_SIZE(RULE_MAPPINGS); i++) {
        const struct rule_mapping *mapping = &RULE_MAPPINGS[i];

        if (strcmp(mapping->rule_name, rule_name ? rule_name : "") == 0 &&
            strncmp(mapping->program_prefix, program_name, strlen(mapping->program_prefix)) == 0)
            return mapping;
    }
    return nullptr;
}

static bool validate_integers(const struct judger_config *config, struct stockade_error *error)
{
    for (int i = 0; i < LIMIT_OPTION_COUNT; i++) {
        long long limit = config->integers[i];
        bool can_disable = i != MAX_STACK;

        if (limit < 1 && !(can_disable && limit == NO_LIMIT))
            return error_set(error, "--%s is %lld, but must be positive%s",
                             config_get_option_name(i), limit,
                             can_disable ? ", or -1 for no limit" : "");
    }
    for (int i = UID; i <= GID; i++)
        if (config->integers[i] < -1 || config->integers[i] >= UINT32_MAX)
            return error_set(error, "--%s is %lld, but must be in the range -1 to %u",
                             config_get_option_name(i), config->integers[i], UINT32_MAX - 1);
    return true;
}

/* Returns the validated limit multiplied by scale, or STOCKADE_UNLIMITED. */
static uint64_t get_limit(const struct judger_config *config, enum integer_option option,
                          uint64_t scale)
{
    long long limit = config->integers[option];

    return limit == NO_LIMIT ? STOCKADE_UNLIMITED : saturating_multiply((uint64_t)limit, scale);
}

static void set_limits(const struct judger_config *config, struct stockade_request *request)
{
    struct stockade_limits *limits = &request->limits;

    limits->cpu_time_us = get_limit(config, MAX_CPU_TIME, 1000);
    limits->wall_time_us = get_limit(config, MAX_REAL_TIME, 1000);
    limits->memory_bytes = get_limit(config, MAX_MEMORY, 1);
    limits->stack_bytes = get_limit(config, MAX_STACK, 1);
    limits->output_bytes = get_limit(config, MAX_OUTPUT_SIZE, 1);
    /* JudgeServer never sets this limit. Keep the profile's, so that a fork bomb is stopped. */
    if (config->integers[MAX_PROCESS_NUMBER] != NO_LIMIT)
        limits->processes = get_limit(config, MAX_PROCESS_NUMBER, 1);
    if (limits->output_bytes != STOCKADE_UNLIMITED &&
        limits->output_bytes > stockade_profile_limits(request->profile).scratch_bytes)
        limits->scratch_bytes = limits->output_bytes;
}

static void set_identity(const struct judger_config *config, struct stockade_request *request)
{
    request->uid = config->integers[UID] < 0 ? 0 : (uint32_t)config->integers[UID];
    request->gid = config->integers[GID] < 0 ? 0 : (uint32_t)config->integers[GID];
}

/* The result is printed on stdout, so the program's stdout defaults to the judger's stderr. */
static void set_streams(const struct judger_config *config, struct stockade_request *request)
{
    for (int fd = 0; fd < STANDARD_FD_COUNT; fd++) {
        request->streams[fd].path = config->strings[INPUT_PATH + fd];
        if (!request->streams[fd].path)
            request->streams[fd].fd = fd == STDIN_FILENO ? STDIN_FILENO : STDERR_FILENO;
    }
}

/* Prefixes a bare program name with "./", because the QingdaoU judger does not search PATH. */
static bool set_argv(struct job *job, struct stockade_error *error)
{
    const char **argv = job->argv.items;

    job->request.argv = argv;
    if (!strchr(argv[0], '/'))
        argv[0] = job_format_string(job, error, "./%s", argv[0]);
    return argv[0] != nullptr;
}

enum judger_error build_request(const struct judger_config *config, struct job *job,
                                struct stockade_error *error)
{
    const struct rule_mapping *mapping = find_rule_mapping(config);

    if (!mapping) {
        error_set(error,
                  "unknown rule \"%.64s\"; use c_cpp, c_cpp_file_io, general, golang or node",
                  config->strings[SECCOMP_RULE_NAME]);
        return JUDGER_LOAD_SECCOMP_FAILED;
    }
    job->request.profile = stockade_profile_open(mapping->profile_name, error);
    if (!job->request.profile)
        return JUDGER_LOAD_SECCOMP_FAILED;
    if (!validate_integers(config, error))
        return JUDGER_INVALID_CONFIG;
    set_limits(config, &job->request);
    set_identity(config, &job->request);
    set_streams(config, &job->request);
    if (!set_argv(job, error) || !add_visible_paths(config, mapping->can_write_files, job, error))
        return JUDGER_FORK_FAILED;
    job->request.cancel_fd = open_cancel_fd(error);
    return job->request.cancel_fd < 0 ? JUDGER_FORK_FAILED : JUDGER_NO_ERROR;
}
