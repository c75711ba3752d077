#include "cli/outputs.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cancellation.h"
#include "cli/standard_fds.h"
#include "common/error.h"
#include "common/sys.h"

void outputs_add_protected_fd(struct outputs *outputs, int fd)
{
    outputs->protected_fds[outputs->protected_fd_count++] = fd;
}

static void add_result_fd(struct outputs *outputs, int fd)
{
    if (outputs->result_fd_count == 0 || outputs->result_fds[0] != fd) {
        outputs->result_fds[outputs->result_fd_count++] = fd;
        outputs_add_protected_fd(outputs, fd);
    }
}

static bool add_inherited_result_fd(struct outputs *outputs, int fd, int closed_fd_mask,
                                    struct stockade_error *error)
{
    bool was_closed = fd < STANDARD_FD_COUNT && (closed_fd_mask & 1 << fd);
    int flags = was_closed ? -1 : fcntl(fd, F_GETFL);

    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
        return error_set(
            error, "cannot write the result to descriptor %d: it is not open for writing", fd);
    add_result_fd(outputs, fd);
    return true;
}

/* path may be nullptr. */
static bool is_same_file(const char *path, const struct stat *metadata)
{
    struct stat path_metadata;

    return path && stat(path, &path_metadata) == 0 && path_metadata.st_dev == metadata->st_dev &&
           path_metadata.st_ino == metadata->st_ino;
}

/* Whether path is the job's stdin, profile or program, or a file that it copies in. */
static bool is_job_input(const char *path, const struct job *job)
{
    const struct stockade_copy *copies = job->copy_in.items;
    struct stat metadata;

    if (stat(path, &metadata) != 0 || !S_ISREG(metadata.st_mode))
        return false;
    for (size_t i = 0; i < job->copy_in.count; i++)
        if (is_same_file(copies[i].path, &metadata))
            return true;
    return is_same_file(job->request.streams[STDIN_FILENO].path, &metadata) ||
           is_same_file(job->profile_name, &metadata) ||
           (job->request.argv && is_same_file(job->request.argv[0], &metadata));
}

/* Returns a descriptor that outputs owns, or -1. */
static int open_output_file(struct outputs *outputs, const struct job *job, const char *path,
                            int flags, struct stockade_error *error)
{
    /* A mistyped option must not overwrite a test case or the program. */
    if (is_job_input(path, job)) {
        error_set(error, "%s is an input of this run, and would be overwritten", path);
        return -1;
    }
    int fd = stockade_open_output(path, flags, error);
    if (fd >= 0)
        outputs->owned_fds[outputs->owned_fd_count++] = fd;
    return fd;
}

static bool open_result_fds(struct outputs *outputs, const struct job *job, int closed_fd_mask,
                            struct stockade_error *error)
{
    /* Check --result-fd first: if it is not open, a file opened below could get its number. */
    if (job->result_fd >= 0 &&
        !add_inherited_result_fd(outputs, job->result_fd, closed_fd_mask, error))
        return false;
    if (!job->result_path)
        return true;
    if (strcmp(job->result_path, "-") == 0)
        return add_inherited_result_fd(outputs, STDOUT_FILENO, closed_fd_mask, error);
    int fd = open_output_file(outputs, job, job->result_path, O_TRUNC | O_APPEND, error);
    if (fd < 0)
        return error_prepend_context(error, "--result");
    add_result_fd(outputs, fd);
    return true;
}

static bool open_log(struct outputs *outputs, const struct job *job, struct stockade_error *error)
{
    if (job->log_level >= 0)
        outputs->log = (struct stockade_log){STDERR_FILENO, job->log_level};
    if (job->log_path) {
        outputs->log.fd = open_output_file(outputs, job, job->log_path, O_APPEND, error);
        if (outputs->log.fd < 0)
            return error_prepend_context(error, "--log");
    }
    if (outputs->log.fd >= 0)
        outputs_add_protected_fd(outputs, outputs->log.fd);
    return true;
}

bool outputs_open(struct outputs *outputs, const struct job *job, int closed_fd_mask,
                  struct stockade_error *error)
{
    struct stockade_error ignored_error;

    *outputs = (struct outputs){
        .log = {.fd = -1, .level = STOCKADE_LOG_INFO},
        .stderr_capture_fd = -1,
    };
    (void)open_result_fds(outputs, job, closed_fd_mask,
                          error_is_set(error) ? &ignored_error : error);
    return !error_is_set(error) && open_log(outputs, job, error);
}

void outputs_close(struct outputs *outputs)
{
    while (outputs->owned_fd_count > 0)
        sys_close(&outputs->owned_fds[--outputs->owned_fd_count]);
}

void outputs_set_protected_fds(const struct outputs *outputs, struct stockade_request *request)
{
    request->protected_fds = outputs->protected_fds;
    request->protected_fd_count = outputs->protected_fd_count;
}

bool outputs_check_inherited_streams(const struct outputs *outputs,
                                     const struct stockade_request *request,
                                     struct stockade_error *error)
{
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        const char *stream_name = fd == STDOUT_FILENO ? "stdout" : "stderr";

        if (request->streams[fd].path || request->streams[fd].fd != fd)
            continue;
        for (size_t i = 0; i < outputs->result_fd_count; i++)
            if (outputs->result_fds[i] == fd)
                return error_set(error, "the program could forge a result on %s; add --%s FILE",
                                 stream_name, stream_name);
        if (outputs->log.fd == fd)
            return error_set(error, "the program could forge the log on stderr; add --log FILE or "
                                    "--stderr FILE");
    }
    return true;
}

void outputs_log_error(const struct outputs *outputs, const struct stockade_error *error)
{
    if (outputs->log.fd > STDERR_FILENO) /* the caller prints the error on stderr */
        stockade_log(&outputs->log, STOCKADE_LOG_ERROR, "%s", error->message);
}

bool outputs_write_result(const struct outputs *outputs, const struct text_buffer *buffer,
                          int cancel_fd, struct stockade_error *error)
{
    for (size_t i = 0; i < outputs->result_fd_count; i++)
        if (!write_until_cancelled(outputs->result_fds[i], buffer->bytes, buffer->length,
                                   cancel_fd))
            return error_set_errno(error, "cannot write the result");
    return true;
}
