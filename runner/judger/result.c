#include "judger/result.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/result.h"

/* The values of the "result" member. */
enum result_code {
    RESULT_SUCCESS,
    RESULT_CPU_TIME_LIMIT_EXCEEDED,
    RESULT_REAL_TIME_LIMIT_EXCEEDED,
    RESULT_MEMORY_LIMIT_EXCEEDED,
    RESULT_RUNTIME_ERROR,
    RESULT_SYSTEM_ERROR,
};

static const enum result_code RESULT_CODE_BY_VERDICT[] = {
    [STOCKADE_CANCELLED] = RESULT_SYSTEM_ERROR,
    [STOCKADE_SANDBOX_ERROR] = RESULT_SYSTEM_ERROR,
    [STOCKADE_FORBIDDEN_SYSCALL] = RESULT_RUNTIME_ERROR,
    [STOCKADE_MEMORY_LIMIT] = RESULT_MEMORY_LIMIT_EXCEEDED,
    [STOCKADE_OUTPUT_LIMIT] = RESULT_RUNTIME_ERROR,
    [STOCKADE_CPU_TIME_LIMIT] = RESULT_CPU_TIME_LIMIT_EXCEEDED,
    [STOCKADE_WALL_TIME_LIMIT] = RESULT_REAL_TIME_LIMIT_EXCEEDED,
    [STOCKADE_RUNTIME_ERROR] = RESULT_RUNTIME_ERROR,
    [STOCKADE_OK] = RESULT_SUCCESS,
};

enum judger_error get_judger_error(const struct judger_config *config,
                                   const struct stockade_result *result)
{
    if (is_program_verdict(result->verdict))
        return JUDGER_NO_ERROR;
    if (result->start_errno)
        return JUDGER_EXECVE_FAILED;
    for (int i = INPUT_PATH; i <= ERROR_PATH; i++)
        if (config->strings[i] && access(config->strings[i], i == INPUT_PATH ? R_OK : W_OK) != 0)
            return JUDGER_DUP2_FAILED;
    return geteuid() == 0 ? JUDGER_FORK_FAILED : JUDGER_ROOT_REQUIRED;
}

void print_judger_result(const struct stockade_result *result, enum judger_error error_code)
{
    int signal_number = result->signal;

    /* The QingdaoU judger reports these two verdicts as a runtime error with a fixed signal. */
    if (result->verdict == STOCKADE_FORBIDDEN_SYSCALL)
        signal_number = SIGSYS;
    else if (result->verdict == STOCKADE_OUTPUT_LIMIT)
        signal_number = SIGXFSZ;
    int exit_code = signal_number || result->exit_code < 0 ? 0 : result->exit_code;
    printf("{\n"
           "    \"cpu_time\": %" PRIu64 ",\n"
           "    \"real_time\": %" PRIu64 ",\n"
           "    \"memory\": %" PRIu64 ",\n"
           "    \"signal\": %d,\n"
           "    \"exit_code\": %d,\n"
           "    \"error\": %d,\n"
           "    \"result\": %d\n"
           "}\n",
           result->cpu_time_us / 1000, result->wall_time_us / 1000, result->memory_bytes,
           signal_number, exit_code, error_code, RESULT_CODE_BY_VERDICT[result->verdict]);
}
