/* The command line of the QingdaoU judger. The enumerators are named after its options. */
#pragma once

#include "cli/job.h"

static constexpr long long NO_LIMIT = -1;

enum integer_option {
    MAX_CPU_TIME,
    MAX_REAL_TIME,
    MAX_MEMORY,
    MAX_STACK,
    MAX_PROCESS_NUMBER,
    MAX_OUTPUT_SIZE,
    LIMIT_OPTION_COUNT,
    MEMORY_LIMIT_CHECK_ONLY = LIMIT_OPTION_COUNT,
    UID,
    GID,
    INTEGER_OPTION_COUNT,
};

enum string_option {
    EXE_PATH,
    INPUT_PATH, /* INPUT_PATH + fd is the path of standard stream fd */
    OUTPUT_PATH,
    ERROR_PATH,
    LOG_PATH,
    SECCOMP_RULE_NAME,
    STRING_OPTION_COUNT,
};

struct judger_config {
    long long integers[INTEGER_OPTION_COUNT];
    const char *strings[STRING_OPTION_COUNT]; /* nullptr if not given */
    bool print_help, print_version;
};

/* Stores the program's argv and environment in job, and every other option in config. */
[[nodiscard]] bool config_parse_arguments(int argc, char **argv, struct judger_config *config,
                                          struct job *job, struct stockade_error *error);

/* Returns the name of option, without the leading dashes. */
const char *config_get_option_name(enum integer_option option);

void config_print_help(void);
