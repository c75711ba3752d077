#include "service/front/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/sys.h"
#include "service/front/events.h"
#include "service/shared/fd_passing.h"
#include "service/shared/units.h"

const char *const STREAM_NAMES[STREAM_COUNT] = {"stdout", "stderr"};

/* Returns the number of bytes read. Closes the pipe at the end of the output. */
static size_t read_chunk(struct capture *capture)
{
    char buffer[64 * KIB];
    ssize_t size = read(capture->fd, buffer, sizeof buffer);

    if (size > 0) {
        text_append(&capture->text, buffer, size);
        return size;
    }
    if (size == 0 || errno != EAGAIN) {
        free_event(&capture->event);
        sys_close(&capture->fd);
    }
    return 0;
}

EVENT_CALLBACK(read_output, struct capture, capture)
{
    if (read_chunk(capture) && capture->on_output)
        capture->on_output(capture->context);
}

int capture_open(struct capture *capture, struct front *front, size_t max_length,
                 void (*on_output)(void *context), void *context)
{
    int pipe_fds[2] = {-1, -1};

    /* Mode 0622 lets the workload, which has another uid, reopen the pipe as /dev/stdout. */
    if (pipe2(pipe_fds, O_CLOEXEC) < 0 || fcntl(pipe_fds[0], F_SETFL, O_NONBLOCK) < 0 ||
        fchmod(pipe_fds[0], 0622) < 0)
        close_fds(pipe_fds, 2);
    *capture = (struct capture){.fd = pipe_fds[0],
                                .text = {.max_length = max_length},
                                .on_output = on_output,
                                .context = context};
    if (capture->fd >= 0) {
        capture->event =
            event_new(front->event_base, capture->fd, EV_READ | EV_PERSIST, read_output, capture);
        schedule_event(capture->event, NO_TIMEOUT);
    }
    return pipe_fds[1];
}

void capture_drain(struct capture *capture)
{
    int buffered_size = 0;

    if (!capture->event || !read_chunk(capture) || ioctl(capture->fd, FIONREAD, &buffered_size) < 0)
        return;
    /* A writer may still be running, so this stops after the data that is buffered now, and one
     * more read that detects the end of the output. */
    for (ssize_t remaining = buffered_size; remaining >= 0;) {
        size_t size = read_chunk(capture);
        if (!size)
            return;
        remaining -= (ssize_t)size;
    }
}

void capture_stop(struct capture *capture)
{
    capture_drain(capture);
    free_event(&capture->event);
    text_finish(&capture->text);
}

void capture_free(struct capture *capture)
{
    free_event(&capture->event);
    sys_close(&capture->fd);
    text_free(&capture->text);
}

int find_truncated_stream(const struct capture streams[STREAM_COUNT])
{
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        if (text_is_truncated(&streams[stream].text))
            return stream;
    return -1;
}

json_t *build_truncation_json(const char *field, size_t original_length, size_t kept_length)
{
    return json_pack("{ss sI sI}", "field", field, "originalLen", (json_int_t)original_length,
                     "keptLen", (json_int_t)kept_length);
}
