/* Writes each log line atomically, and escapes its text so that it cannot forge another line. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/utf8.h"
#include "stockade.h"

static constexpr int MAX_LOCK_ATTEMPTS = 50;
#define TRUNCATION_MARK "..."

/* The length of the printable character at text, or 0 if its first byte must be escaped. */
static size_t get_printable_length(const unsigned char *text)
{
    struct utf8_character character = utf8_decode(text, strnlen((const char *)text, 4));
    uint32_t code = character.code_point;
    bool is_control = code < ' ' || (code >= 0x7f && code < 0xa0);
    /* Line separators, and the controls that reorder bidirectional text. */
    bool changes_layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

    return character.status != UTF8_VALID || is_control || changes_layout || code == '\\'
               ? 0
               : character.length;
}

/* Returns the new length of the line, which then ends with a newline. */
static size_t append_escaped(char line[PIPE_BUF], size_t line_length, const char *message)
{
    const unsigned char *text = (const unsigned char *)message;

    while (*text && line_length + sizeof "\\xff" + sizeof TRUNCATION_MARK < PIPE_BUF) {
        size_t length = get_printable_length(text);

        if (length) {
            memcpy(line + line_length, text, length);
            line_length += length;
            text += length;
        } else {
            line_length +=
                (size_t)snprintf(line + line_length, PIPE_BUF - line_length, "\\x%02x", *text++);
        }
    }
    return line_length + (size_t)snprintf(line + line_length, PIPE_BUF - line_length, "%s\n",
                                          *text ? TRUNCATION_MARK : "");
}

static bool set_lock(int fd, short type)
{
    return fcntl(fd, F_SETLK, &(struct flock){.l_type = type, .l_whence = SEEK_SET}) == 0;
}

/* Any reader of the log can hold a lock on it, so the wait is bounded. One appending write is
 * atomic even without the lock, except on network file systems. */
static bool acquire_lock(int fd)
{
    for (int attempt = 0; attempt < MAX_LOCK_ATTEMPTS; attempt++) {
        if (set_lock(fd, F_WRLCK))
            return true;
        if (errno != EAGAIN && errno != EACCES)
            break;
        (void)nanosleep(&(struct timespec){.tv_nsec = 100000}, nullptr);
    }
    return false;
}

/* A log pipe without a reader must not terminate the caller. */
static void write_without_sigpipe(int fd, const char *line, size_t length)
{
    sigset_t sigpipe_set;
    sigset_t previous_mask;

    if (sigemptyset(&sigpipe_set) < 0 || sigaddset(&sigpipe_set, SIGPIPE) < 0 ||
        pthread_sigmask(SIG_BLOCK, &sigpipe_set, &previous_mask) != 0)
        return;
    if (TEMP_FAILURE_RETRY(write(fd, line, length)) < 0 && errno == EPIPE &&
        !sigismember(&previous_mask, SIGPIPE))
        (void)sigtimedwait(&sigpipe_set, nullptr, &(struct timespec){});
    (void)pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
}

static size_t format_line_prefix(char line[PIPE_BUF], enum stockade_log_level level)
{
    static const char names[][6] = {"DEBUG", "INFO", "WARN", "ERROR"};
    struct timespec now = {};
    struct tm date = {};

    (void)clock_gettime(CLOCK_REALTIME, &now);
    (void)gmtime_r(&now.tv_sec, &date);
    size_t line_length = strftime(line, PIPE_BUF, "%Y-%m-%dT%H:%M:%S", &date);
    return line_length +
           (size_t)snprintf(
               line + line_length, PIPE_BUF - line_length, ".%06ldZ %s [%d] ", now.tv_nsec / 1000,
               names[level < STOCKADE_LOG_ERROR ? level : STOCKADE_LOG_ERROR], getpid());
}

void stockade_log(const struct stockade_log *log, enum stockade_log_level level, const char *format,
                  ...)
{
    char message[PIPE_BUF];
    char line[PIPE_BUF]; /* the largest atomic write to a pipe */
    int saved_errno = errno;
    va_list arguments;

    if (!log || level < log->level)
        return;
    va_start(arguments, format);
    if (vsnprintf(message, sizeof message, format, arguments) < 0)
        message[0] = '\0';
    va_end(arguments);

    size_t length = append_escaped(line, format_line_prefix(line, level), message);
    bool is_locked = acquire_lock(log->fd);
    write_without_sigpipe(log->fd, line, length);
    if (is_locked)
        (void)set_lock(log->fd, F_UNLCK);
    errno = saved_errno;
}
