/* The front's side of a request to the broker. */
#pragma once

#include "service/front/state.h"
#include "service/shared/broker_protocol.h"

typedef void job_callback(void *context, const struct job_report *report);

/* Sends request with fds, and closes fds. It never fails and never calls callback before it
 * returns: any failure, including an element of fds that is -1, arrives as a report. The job is
 * freed after its final report. */
struct job *job_start(struct front *front, const struct broker_request *request, const int *fds,
                      size_t fd_count, job_callback *callback, void *context);

/* The final report arrives after every process of the job has exited. job may be nullptr. */
void job_cancel(struct job *job);
void job_cancel_all(struct front *front);

/* Creates a socket pair for communication with a workload. *front_fd is non-blocking. Both are -1
 * on failure. */
void job_create_socket_pair(int type, int *front_fd, int *workload_fd);

/* Returns the reason why the program did not start, or nullptr if it did. */
const char *job_get_start_error(const struct job_report *report);
