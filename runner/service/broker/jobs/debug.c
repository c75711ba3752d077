#include "service/broker/jobs/debug.h"

#include <unistd.h>

#include "service/broker/launch.h"
#include "service/shared/allocation.h"

/* $0 is the compiler. Descriptor 3 is DEBUG_FD_SOURCE, 4 is DEBUG_FD_MI and 5 is
 * DEBUG_FD_PROGRAM_OUTPUT. */
static const char SCRIPT[] =
    "cat <&3 >main.c && \"$0\" -g -O0 -o main main.c -lm >&2 3<&- 4<&- 5<&- && "
    "SHELL=/bin/sh exec gdb -nx -q -i=mi2 -iex 'set auto-load off' ./main <&4 >&4 3<&- 4<&-";

void run_debug_job(struct job_context *job)
{
    const char *argv[] = {"sh", "-c", SCRIPT, get_compiler_name(job->request.compiler), nullptr};
    struct launch launch;

    if (!uuid_is_valid(job->request.id)) {
        http_error_set(&job->report.error, 500, "the broker received a malformed session id");
        return;
    }
    AUTO_FREE char *directory = format_string(
        "%s/.debug/c-debug-%s", job->broker->config->debug_directory, job->request.id);
    launch_init(&launch, job, argv);
    /* With no host path, the directory exists only inside the sandbox. */
    launch_add_path(&launch, (struct stockade_path){.inside = directory});
    launch.request.workdir = directory;
    launch.request.profile = job->broker->debug_profile;
    launch.request.limits.cpu_time_us = STOCKADE_UNLIMITED;
    launch.request.extra_fds = job->fds;
    launch.request.extra_fd_count = DEBUG_FD_PROGRAM_OUTPUT + 1;
    launch.request.streams[STDERR_FILENO].fd = job->fds[DEBUG_FD_DIAGNOSTICS];
    launch_run(&launch, job);
}
