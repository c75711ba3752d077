#include "service/front/job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "common/sys.h"
#include "service/front/events.h"
#include "service/shared/allocation.h"
#include "service/shared/fd_passing.h"

struct job {
    struct front *front;
    int socket_fd; /* -1 if the request could not be sent */
    struct event *event;
    job_callback *callback;
    void *context;
    LIST_ENTRY(job) link;
};

EVENT_CALLBACK(receive_report, struct job, job)
{
    struct job_report report;
    ssize_t size =
        job->socket_fd < 0 ? 0 : recv(job->socket_fd, &report, sizeof report, MSG_DONTWAIT);

    if (size < 0 && errno == EAGAIN)
        return;
    if (size != sizeof report) {
        report = (struct job_report){.is_final = true};
        http_error_set(&report.error, 503, "the service has too many open files; retry");
    }
    if (report.result.verdict == STOCKADE_SANDBOX_ERROR && !report.result.start_errno)
        stockade_log(&job->front->config->log, STOCKADE_LOG_ERROR, "%s",
                     report.error.cause.message);
    job->callback(job->context, &report);
    if (!report.is_final)
        return;
    LIST_REMOVE(job, link);
    event_free(job->event);
    sys_close(&job->socket_fd);
    free(job);
}

struct job *job_start(struct front *front, const struct broker_request *request, const int *fds,
                      size_t fd_count, job_callback *callback, void *context)
{
    int channel_fd = front->channel_fds[request->kind == JOB_EXEC ? CHANNEL_EXEC : CHANNEL_OTHER];
    struct job *job = allocate_zeroed(sizeof *job);
    int passed_fds[MAX_PASSED_FDS], socket_fds[2] = {-1, -1};
    bool has_socket = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, socket_fds) == 0;

    *job = (struct job){
        .front = front, .socket_fd = socket_fds[0], .callback = callback, .context = context};
    passed_fds[0] = socket_fds[1];
    for (size_t i = 0; i < fd_count; i++)
        passed_fds[i + 1] = fds[i];
    /* This blocks for at most the time that the broker takes to start a thread. */
    bool is_sent = has_socket &&
                   send_with_fds(channel_fd, request, sizeof *request, passed_fds, fd_count + 1, 0);
    if (!is_sent)
        sys_close(&job->socket_fd);
    close_fds(passed_fds, fd_count + 1);
    job->event = event_new(front->event_base, job->socket_fd, is_sent ? EV_READ | EV_PERSIST : 0,
                           receive_report, job);
    schedule_event(job->event, is_sent ? NO_TIMEOUT : 0);
    LIST_INSERT_HEAD(&front->jobs, job, link);
    return job;
}

void job_cancel(struct job *job)
{
    if (job && job->socket_fd >= 0 && shutdown(job->socket_fd, SHUT_WR) < 0)
        abort(); /* the front's exit cancels every job */
}

void job_cancel_all(struct front *front)
{
    for (struct job *job = LIST_FIRST(&front->jobs); job; job = LIST_NEXT(job, link))
        job_cancel(job);
}

void job_create_socket_pair(int type, int *front_fd, int *workload_fd)
{
    int fds[2] = {-1, -1};

    if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, fds) < 0 ||
        fcntl(fds[0], F_SETFL, O_NONBLOCK) < 0)
        close_fds(fds, 2);
    *front_fd = fds[0];
    *workload_fd = fds[1];
}

const char *job_get_start_error(const struct job_report *report)
{
    if (report->error.status && !report->has_run)
        return report->error.cause.message;
    return report->result.verdict == STOCKADE_SANDBOX_ERROR ? report->result.error.message
                                                            : nullptr;
}
