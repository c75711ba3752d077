#include "cli/run.h"

#include "cli/cancellation.h"
#include "cli/command_line.h"
#include "cli/result.h"
#include "cli/single_run.h"
#include "cli/standard_fds.h"
#include "common/error.h"

static const char USAGE[] =
    "Usage: stockade run [OPTION]... -- PROGRAM [ARG]...\n"
    "Run PROGRAM in a sandbox. It inherits the standard streams that are not redirected.\n"
    "Exit status: 0 for ok, 1 for any other verdict, 2 for a usage or sandbox error.\n";

static int report_result(const struct outputs *outputs, const struct stockade_result *result,
                         int cancel_fd)
{
    struct text_buffer buffer;

    buffer.length = 0;
    if (outputs->result_fd_count > 0) {
        append_text(&buffer, "{");
        append_result_members(&buffer, result);
        append_text(&buffer, "}\n");
    } else {
        append_text(&buffer, "stockade: ");
        append_result_summary(&buffer, result);
        append_text(&buffer, "\n");
    }
    return single_run_report(outputs, &buffer, result, cancel_fd);
}

/* If error is already set by a usage error, reports it as the result and runs nothing. */
static int run_job(struct job *job, int closed_fd_mask, struct stockade_error *error)
{
    stockade_profile *profile = nullptr;
    struct stockade_result result;
    struct outputs outputs;

    for (int fd = 0; fd < STANDARD_FD_COUNT; fd++)
        if (!job->request.streams[fd].path)
            job->request.streams[fd].fd = fd;
    if (outputs_open(&outputs, job, closed_fd_mask, error) &&
        single_run_prepare(job, &outputs, &profile, error))
        job->request.cancel_fd = open_cancel_fd(error);
    if (error_is_set(error)) {
        outputs_log_error(&outputs, error);
        set_error_result(&result, error);
    } else {
        single_run_execute(job, &outputs, &result);
    }
    if (profile)
        stockade_profile_close(profile);
    return report_result(&outputs, &result, job->request.cancel_fd);
}

int execute_run_command(char **arguments, int closed_fd_mask)
{
    struct stockade_error error = {};
    struct job job;

    job_init(&job);
    arguments += parse_options(arguments, SCOPE_RUN, &job, &error);
    job.request.argv = (const char *const *)arguments;
    int exit_status =
        job.print_help ? print_help(USAGE, SCOPE_RUN) : run_job(&job, closed_fd_mask, &error);
    job_free(&job);
    return exit_status;
}
