/* stockade-judger: implements the options, rule names and result of the QingdaoU judger with
 * libstockade. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/diagnostics.h"
#include "cli/result.h"
#include "cli/standard_fds.h"
#include "cli/stderr_capture.h"
#include "common/error.h"
#include "judger/config.h"
#include "judger/request.h"
#include "judger/result.h"

/* The version of the QingdaoU judger whose interface this program implements. */
static const char INTERFACE_VERSION[] = "2.1.1";

/* log_fd is -1 if there is no log file. */
static enum judger_error run_job(const struct judger_config *config, struct job *job, int log_fd,
                                 struct stockade_result *result)
{
    stockade_runner *runner = stockade_runner_new(nullptr);
    struct stockade_request request = *job_get_request(job);
    int protected_fds[] = {STDOUT_FILENO, log_fd};
    int capture_fd = -1;

    if (!runner) {
        set_error_result(result, &(struct stockade_error){"out of memory"});
        return JUDGER_FORK_FAILED;
    }
    request.protected_fds = protected_fds;
    request.protected_fd_count = log_fd < 0 ? 1 : 2;
    capture_stderr(&request, STDOUT_FILENO, &capture_fd);
    stockade_run(runner, &request, result);
    print_captured_stderr(capture_fd, request.cancel_fd);
    stockade_runner_free(runner);
    return get_judger_error(config, result);
}

/* Prints on stderr only if there is no log file: QingdaoU's Python binding always names one, and
 * raises an exception if stderr is not empty. */
static void log_failure(const struct stockade_log *log, const char *program,
                        const struct stockade_result *result)
{
    if (result->verdict == STOCKADE_SANDBOX_ERROR && log->fd < 0)
        print_error(&result->error);
    else if (result->verdict == STOCKADE_SANDBOX_ERROR)
        stockade_log(log, STOCKADE_LOG_ERROR, "%s", result->error.message);
    else if (result->verdict == STOCKADE_FORBIDDEN_SYSCALL && log->fd >= 0)
        stockade_log(log, STOCKADE_LOG_WARN, "%s made the forbidden call %s", program,
                     result->violation.syscall);
}

static void run_and_print_result(const struct judger_config *config, struct job *job)
{
    struct stockade_error error = {};
    struct stockade_log log = {.fd = -1, .level = STOCKADE_LOG_WARN};
    struct stockade_result result;

    if (config->strings[LOG_PATH])
        log.fd = stockade_open_output(config->strings[LOG_PATH], O_APPEND, &error);
    enum judger_error error_code =
        error_is_set(&error) ? JUDGER_INVALID_CONFIG : build_request(config, job, &error);
    if (error_code == JUDGER_NO_ERROR)
        error_code = run_job(config, job, log.fd, &result);
    else
        set_error_result(&result, &error);
    log_failure(&log, config->strings[EXE_PATH], &result);
    print_judger_result(&result, error_code);
}

int main(int argc, char **argv)
{
    struct stockade_error error;
    struct judger_config config;
    struct job job;

    job_init(&job);
    bool is_valid = reserve_standard_fds(&error) >= 0 &&
                    config_parse_arguments(argc, argv, &config, &job, &error);
    if (!is_valid)
        print_error(&error);
    else if (config.print_help)
        config_print_help();
    else if (config.print_version)
        printf("Version: %s\n", INTERFACE_VERSION);
    else
        run_and_print_result(&config, &job);
    job_free(&job);
    return is_valid && flush_stdout() == EXIT_OK ? 0 : 1;
}
