#include "cli/single_run.h"

#include <unistd.h>

#include "cli/cancellation.h"
#include "cli/diagnostics.h"
#include "cli/result.h"
#include "cli/standard_fds.h"
#include "cli/stderr_capture.h"
#include "common/error.h"
#include "common/sys.h"

bool single_run_prepare(struct job *job, struct outputs *outputs, stockade_profile **profile,
                        struct stockade_error *error)
{
    if (!job->request.argv || !job->request.argv[0])
        return error_set(error, "no program given; put it after \"--\"");
    if (!outputs_check_inherited_streams(outputs, &job->request, error))
        return false;
    if (job->profile_name) {
        *profile = stockade_profile_open(job->profile_name, error);
        job->request.profile = *profile;
        if (!*profile)
            return false;
    }
    if (outputs->result_fd_count > 0)
        capture_stderr(&job->request, outputs->result_fds[0], &outputs->stderr_capture_fd);
    outputs_set_protected_fds(outputs, &job->request);
    return true;
}

void single_run_execute(struct job *job, const struct outputs *outputs,
                        struct stockade_result *result)
{
    struct stockade_options options = {.log = outputs->log.fd >= 0 ? &outputs->log : nullptr};
    stockade_runner *runner = stockade_runner_new(&options);

    if (!runner) {
        set_error_result(result, &(struct stockade_error){"out of memory"});
        /* As stockade_run would, so that the peer of an interaction reads end-of-file. */
        for (int i = 0; i < STANDARD_FD_COUNT; i++)
            if (job->request.streams[i].close_fd)
                sys_close(&job->request.streams[i].fd);
        return;
    }
    stockade_run(runner, job_get_request(job), result);
    stockade_runner_free(runner);
}

int single_run_report(const struct outputs *outputs, const struct text_buffer *buffer,
                      const struct stockade_result *result, int cancel_fd)
{
    struct stockade_error write_error;

    print_captured_stderr(outputs->stderr_capture_fd, cancel_fd);
    bool is_written = outputs_write_result(outputs, buffer, cancel_fd, &write_error);

    if (result->verdict == STOCKADE_SANDBOX_ERROR)
        return print_error(&result->error);
    if (!is_written)
        return print_error(&write_error);
    /* The summary is informational, so a failure to write it does not change the exit status. */
    if (outputs->result_fd_count == 0)
        (void)write_until_cancelled(STDERR_FILENO, buffer->bytes, buffer->length, cancel_fd);
    return get_exit_status(result->verdict);
}
