#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/support.h"

static char text[1 << 21];

static struct stockade_log open_log(void)
{
    int fd = open("log", O_WRONLY | O_CREAT | O_APPEND, 0644);

    ck_assert_int_ge(fd, 0);
    return (struct stockade_log){fd, STOCKADE_LOG_INFO};
}

START_TEST(writes_timestamp_level_and_pid)
{
    struct stockade_log log = open_log();

    stockade_log(nullptr, STOCKADE_LOG_ERROR, "nowhere");
    stockade_log(&log, STOCKADE_LOG_DEBUG, "dropped");
    stockade_log(&log, STOCKADE_LOG_WARN, "slot %d", 7);
    read_file("log", text, sizeof text);
    ck_assert_msg(fnmatch("2*-*-*T*:*:*.*Z WARN \\[[0-9]*] slot 7\n", text, 0) == 0, "%s", text);
    ck_assert_ptr_null(strstr(text, "dropped"));
}

static const char *const escapes[][2] = {
    {"a\nERROR forged\r", "a\\x0aERROR forged\\x0d\n"},
    {"\033[2J\177", "\\x1b[2J\\x7f\n"},
    {"\\x0a", "\\x5cx0a\n"},
    {"caf\xc3\xa9 \xf0\x9f\x98\x80", "caf\xc3\xa9 \xf0\x9f\x98\x80\n"},
    {"\xc2\x85\xe2\x80\xa8", "\\xc2\\x85\\xe2\\x80\\xa8\n"},
    {"\xc0\x8a\xed\xa0\x80", "\\xc0\\x8a\\xed\\xa0\\x80\n"},
    {"\xff\xe2\x82", "\\xff\\xe2\\x82\n"},
};

START_TEST(escapes_control_characters_and_invalid_utf8)
{
    struct stockade_log log = open_log();

    stockade_log(&log, STOCKADE_LOG_INFO, "%s", escapes[_i][0]);
    read_file("log", text, sizeof text);
    ck_assert_str_eq(strstr(text, "] ") + 2, escapes[_i][1]);
}

START_TEST(truncates_long_message_to_one_atomic_write)
{
    struct stockade_log log = open_log();

    memset(text, '\n', 10000);
    stockade_log(&log, STOCKADE_LOG_INFO, "%.10000s", text);
    size_t length = read_file("log", text, sizeof text);
    ck_assert_uint_le(length, PIPE_BUF);
    ck_assert_str_eq(strchr(text, '\n') - 7, "\\x0a...\n");
}

START_TEST(concurrent_writers_do_not_interleave)
{
    enum { WRITER_COUNT = 4, LINES_PER_WRITER = 100, MESSAGE_LENGTH = 3000 };
    int line_count = 0;

    for (int writer = 0; writer < WRITER_COUNT; writer++) {
        if (fork() != 0)
            continue;
        struct stockade_log log = open_log();
        memset(text, 'a' + writer, MESSAGE_LENGTH);
        for (int i = 0; i < LINES_PER_WRITER; i++)
            stockade_log(&log, STOCKADE_LOG_INFO, "%.*s", MESSAGE_LENGTH, text);
        _exit(0);
    }
    while (wait(nullptr) > 0)
        continue;
    read_file("log", text, sizeof text);
    for (const char *line = text; *line; line_count++) {
        const char *message = strstr(line, "] ") + 2;

        ck_assert_uint_eq(strspn(message, (char[]){*message, '\0'}), MESSAGE_LENGTH);
        ck_assert_int_eq(message[MESSAGE_LENGTH], '\n');
        line = message + MESSAGE_LENGTH + 1;
    }
    ck_assert_int_eq(line_count, WRITER_COUNT * LINES_PER_WRITER);
}

START_TEST(read_lock_does_not_block_writer)
{
    struct stockade_log log = open_log();
    struct flock lock = {.l_type = F_RDLCK};

    ck_assert_int_eq(fcntl(open("log", O_RDONLY), F_OFD_SETLK, &lock), 0);
    stockade_log(&log, STOCKADE_LOG_INFO, "written");
    read_file("log", text, sizeof text);
    ASSERT_CONTAINS(text, "written\n");
}

START_TEST(closed_pipe_raises_no_signal_and_preserves_errno)
{
    int pipe_fds[2];

    ck_assert(signal(SIGPIPE, SIG_DFL) != SIG_ERR && pipe(pipe_fds) == 0 &&
              close(pipe_fds[0]) == 0);
    errno = EDOM;
    stockade_log(&(struct stockade_log){pipe_fds[1], STOCKADE_LOG_INFO}, STOCKADE_LOG_INFO, "lost");
    ck_assert_int_eq(errno, EDOM);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, writes_timestamp_level_and_pid);
    ADD_TABLE_TEST(tests, escapes_control_characters_and_invalid_utf8, escapes);
    tcase_add_test(tests, truncates_long_message_to_one_atomic_write);
    tcase_add_test(tests, concurrent_writers_do_not_interleave);
    tcase_add_test(tests, read_lock_does_not_block_writer);
    tcase_add_test(tests, closed_pipe_raises_no_signal_and_preserves_errno);
}
