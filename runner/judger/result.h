/* The JSON result of the QingdaoU judger. */
#pragma once

#include "judger/config.h"

/* The values of the "error" member. */
enum judger_error {
    JUDGER_NO_ERROR = 0,
    JUDGER_INVALID_CONFIG = -1,
    JUDGER_FORK_FAILED = -2,
    JUDGER_ROOT_REQUIRED = -5,
    JUDGER_LOAD_SECCOMP_FAILED = -6,
    JUDGER_DUP2_FAILED = -8,
    JUDGER_EXECVE_FAILED = -10,
};

/* Returns the error code that best describes a result of stockade_run. */
enum judger_error get_judger_error(const struct judger_config *config,
                                   const struct stockade_result *result);

void print_judger_result(const struct stockade_result *result, enum judger_error error_code);
