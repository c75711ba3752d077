/* One request from the front, while a worker thread executes it. */
#pragma once

#include <sys/socket.h>

#include "service/broker/state.h"
#include "service/shared/broker_protocol.h"

struct job_context {
    struct broker *broker;
    stockade_runner *runner; /* the worker's own */
    struct broker_request request;
    int socket_fd;  /* the job socket; -1 for a job that the broker itself starts */
    const int *fds; /* the descriptors that follow the job socket */
    struct job_report report;
};

static inline void job_send_report(const struct job_context *job)
{
    /* A failure means that the front has closed the job socket, which already cancels the job. */
    (void)send(job->socket_fd, &job->report, sizeof job->report, MSG_NOSIGNAL | MSG_DONTWAIT);
}
