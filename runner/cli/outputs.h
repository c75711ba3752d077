/* The destinations of the result and the log. The confined program must not be able to write to
 * any of them. */
#pragma once

#include "cli/format.h"
#include "cli/job.h"

struct outputs {
    int result_fds[2]; /* --result and --result-fd may both be given */
    size_t result_fd_count;
    struct stockade_log log; /* fd is -1 if logging is disabled */
    int protected_fds[6];    /* the descriptors above, and those that a batch adds */
    size_t protected_fd_count;
    int owned_fds[2]; /* closed by outputs_close */
    size_t owned_fd_count;
    int stderr_capture_fd; /* see stderr_capture.h */
};

/* Opens the result and the log that job names. closed_fd_mask is from reserve_standard_fds.
 *
 * If error is already set, it is kept and false is returned, but the result is still opened, so
 * that it can report that error. */
[[nodiscard]] bool outputs_open(struct outputs *outputs, const struct job *job, int closed_fd_mask,
                                struct stockade_error *error);
void outputs_close(struct outputs *outputs);

void outputs_add_protected_fd(struct outputs *outputs, int fd);

/* Sets request->protected_fds, so that stockade_run rejects a run that could write to an output. */
void outputs_set_protected_fds(const struct outputs *outputs, struct stockade_request *request);

/* Fails, naming the option to add, if the program would inherit the descriptor of an output. */
[[nodiscard]] bool outputs_check_inherited_streams(const struct outputs *outputs,
                                                   const struct stockade_request *request,
                                                   struct stockade_error *error);

/* Logs an error that occurred before stockade_run, which logs its own. */
void outputs_log_error(const struct outputs *outputs, const struct stockade_error *error);

[[nodiscard]] bool outputs_write_result(const struct outputs *outputs,
                                        const struct text_buffer *buffer, int cancel_fd,
                                        struct stockade_error *error);
