#include "judger/config.h"

#include <errno.h>
#include <getopt.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "common/macros.h"

static constexpr long long NOBODY_ID = 65534;
static constexpr long long DEFAULT_STACK_BYTES = 16 << 20;
/* getopt_long returns this plus an index into OPTIONS, which cannot collide with a character. */
static constexpr int FIRST_OPTION_CODE = 256;

/* Indexes into OPTIONS. The values of enum integer_option come first. */
enum {
    FIRST_STRING = INTEGER_OPTION_COUNT,
    ARGS = FIRST_STRING + STRING_OPTION_COUNT,
    ENV,
    HELP,
    VERSION,
    OPTION_COUNT,
};

static const struct {
    char name[24];
    char description[72];
} OPTIONS[OPTION_COUNT] = {
    [MAX_CPU_TIME] = {"max_cpu_time", "milliseconds of user plus system time"},
    [MAX_REAL_TIME] = {"max_real_time", "milliseconds of elapsed time"},
    [MAX_MEMORY] = {"max_memory", "bytes of memory"},
    [MAX_STACK] = {"max_stack", "bytes of stack (default: 16 MiB)"},
    [MAX_PROCESS_NUMBER] = {"max_process_number", "processes and threads (default: the profile's)"},
    [MAX_OUTPUT_SIZE] = {"max_output_size", "bytes for each stream and each file"},
    [MEMORY_LIMIT_CHECK_ONLY] = {"memory_limit_check_only",
                                 "no effect: address space is never limited"},
    [UID] = {"uid", "the uid that the program sees (default: 65534)"},
    [GID] = {"gid", "the gid that the program sees (default: 65534)"},
    [FIRST_STRING + EXE_PATH] = {"exe_path", "the program"},
    [FIRST_STRING + INPUT_PATH] = {"input_path", "its standard input (default: the caller's)"},
    [FIRST_STRING + OUTPUT_PATH] = {"output_path", "its standard output (default: standard error)"},
    [FIRST_STRING + ERROR_PATH] = {"error_path", "its standard error (default: the caller's)"},
    [FIRST_STRING + LOG_PATH] = {"log_path", "where errors are appended (default: standard error)"},
    [FIRST_STRING + SECCOMP_RULE_NAME] = {"seccomp_rule_name",
                                          "c_cpp, c_cpp_file_io, general, golang or node"},
    [ARGS] = {"args", "one argument (repeatable)"},
    [ENV] = {"env", "K=V (repeatable)"},
    [HELP] = {"help", "print this text"},
    [VERSION] = {"version", "print the version of the interface"},
};

const char *config_get_option_name(enum integer_option option)
{
    return OPTIONS[option].name;
}

void config_print_help(void)
{
    printf("Usage: stockade-judger --exe_path=PROGRAM [--NAME=VALUE]...\n"
           "Run PROGRAM in Stockade, with the options and result of the QingdaoU judger.\n"
           "A limit that is omitted, or is -1, is disabled.\n\n");
    for (size_t i = 0; i < OPTION_COUNT; i++)
        printf("  --%-25s%s\n", OPTIONS[i].name, OPTIONS[i].description);
}

/* Accepts decimal or 0x hexadecimal, with an optional suffix of KB, MB or GB. */
static bool parse_integer(const char *text, long long *integer)
{
    static const char SUFFIXES[][3] = {"", "KB", "MB", "GB"};
    char *suffix = nullptr;

    errno = 0;
    long long value = strtoll(text, &suffix, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (errno || suffix == text)
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(SUFFIXES); i++)
        if (strcasecmp(suffix, SUFFIXES[i]) == 0)
            return !ckd_mul(integer, value, 1LL << 10 * i);
    return false;
}

static bool apply_option(int index, const char *value, struct judger_config *config,
                         struct job *job, struct stockade_error *error)
{
    if (index < FIRST_STRING)
        return parse_integer(value, &config->integers[index]) ||
               error_set(error, "--%s: \"%.64s\" is not an integer", OPTIONS[index].name, value);
    if (index < ARGS)
        config->strings[index - FIRST_STRING] = value;
    else if (index == ARGS)
        return array_append(&job->argv, &value, sizeof value, error);
    else if (index == ENV) /* an entry that is not K=V is dropped; getenv could not find it */
        return value[0] == '=' || !strchr(value, '=') ||
               array_append(&job->env, &value, sizeof value, error);
    config->print_help |= index == HELP;
    config->print_version |= index == VERSION;
    return true;
}

static void set_defaults(struct judger_config *config)
{
    *config = (struct judger_config){};
    for (int i = 0; i < LIMIT_OPTION_COUNT; i++)
        config->integers[i] = NO_LIMIT;
    config->integers[MAX_STACK] = DEFAULT_STACK_BYTES;
    config->integers[UID] = config->integers[GID] = NOBODY_ID;
}

bool config_parse_arguments(int argc, char **argv, struct judger_config *config, struct job *job,
                            struct stockade_error *error)
{
    struct option long_options[OPTION_COUNT + 1] = {};
    const char *placeholder = nullptr; /* reserves argv[0], since --args may precede --exe_path */

    set_defaults(config);
    for (int i = 0; i < OPTION_COUNT; i++)
        long_options[i] = (struct option){
            .name = OPTIONS[i].name,
            .has_arg = i < HELP ? required_argument : no_argument,
            .val = FIRST_OPTION_CODE + i,
        };
    if (!array_append(&job->argv, &placeholder, sizeof placeholder, error))
        return false;
    for (;;) {
        int argument_index = optind;
        int code = getopt_long(argc, argv, "+:", long_options, nullptr);

        if (code == -1)
            break;
        if (code < FIRST_OPTION_CODE)
            return error_set(error, "%s option %.64s; see --help",
                             code == ':' ? "no value for the" : "unknown or ambiguous",
                             argv[argument_index]);
        if (!apply_option(code - FIRST_OPTION_CODE, optarg, config, job, error))
            return false;
    }
    if (optind < argc)
        return error_set(error, "unexpected argument \"%.64s\"; use --args", argv[optind]);
    *(const char **)job->argv.items = config->strings[EXE_PATH];
    return config->strings[EXE_PATH] || config->print_help || config->print_version ||
           error_set(error, "--exe_path is missing; see --help");
}
