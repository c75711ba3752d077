/* The program that the tests run in the sandbox. Its arguments are steps, executed in order:
 *     subject touch 10 print done exit 3
 * STEPS lists them. A step that fails prints the name of errno and exits with EXIT_STEP_FAILED.
 * Every step is bounded in time and memory. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/macros.h"

static constexpr long MIB = 1L << 20;
static constexpr int EXIT_STEP_FAILED = 100;
static constexpr int EXIT_UNEXPECTED_INPUT = 101;

static char buffer[65536];

static void exit_unless(bool succeeded)
{
    if (!succeeded) {
        dprintf(STDOUT_FILENO, "%s\n", strerrorname_np(errno));
        _exit(EXIT_STEP_FAILED);
    }
}

static long parse_number(const char *text)
{
    return strtol(text, nullptr, 0);
}

static long get_cpu_time_us(void)
{
    struct timespec now;

    exit_unless(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now) == 0);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void copy_to_stdout(int fd)
{
    ssize_t count = 0;

    while ((count = read(fd, buffer, sizeof buffer)) > 0)
        exit_unless(write(STDOUT_FILENO, buffer, count) == count);
    exit_unless(count == 0);
}

/* Writes 'x' bytes. A failed write ends the loop, and is not an error. */
static void write_filler(int fd, long bytes)
{
    ssize_t count = 1;

    exit_unless(fd >= 0);
    memset(buffer, 'x', sizeof buffer);
    for (; bytes > 0 && count > 0; bytes -= count)
        count = write(fd, buffer, bytes < (long)sizeof buffer ? bytes : (long)sizeof buffer);
}

static char *map_memory(long mib)
{
    char *memory =
        mmap(nullptr, mib * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    exit_unless(memory != MAP_FAILED);
    return memory;
}

static void *sleep_long(void *unused)
{
    sleep(100);
    return unused;
}

static void *fork_once(void *unused)
{
    if (fork() == 0)
        _exit(0);
    return unused;
}

/* Uses about kib KiB of stack. */
static long consume_stack(long kib)
{
    volatile char frame[1000];

    frame[0] = 1;
    frame[1] = (char)(kib > 0 ? consume_stack(kib - 1) : 0);
    return frame[0];
}

static void print_to_stdout(char **arguments)
{
    dprintf(STDOUT_FILENO, "%s\n", arguments[0]);
}

static void print_to_stderr(char **arguments)
{
    dprintf(STDERR_FILENO, "%s\n", arguments[0]);
}

/* Reads one line, which must equal the argument. */
static void expect_line(char **arguments)
{
    size_t length = 0;

    while (length < sizeof buffer - 1 && read(0, &buffer[length], 1) == 1 && buffer[length] != '\n')
        length++;
    buffer[length] = '\0';
    if (strcmp(buffer, arguments[0]) != 0)
        _exit(EXIT_UNEXPECTED_INPUT);
}

static void print_file(char **arguments)
{
    int fd = strcmp(arguments[0], "-") == 0 ? STDIN_FILENO : open(arguments[0], O_RDONLY);

    exit_unless(fd >= 0);
    copy_to_stdout(fd);
}

static void write_to_fd(char **arguments)
{
    write_filler((int)parse_number(arguments[0]), parse_number(arguments[1]));
}

static void write_to_file(char **arguments)
{
    write_filler(open(arguments[0], O_WRONLY | O_CREAT | O_TRUNC, 0644),
                 parse_number(arguments[1]));
}

static void close_fd(char **arguments)
{
    exit_unless(close((int)parse_number(arguments[0])) == 0);
}

static void exit_with_status(char **arguments)
{
    _exit((int)parse_number(arguments[0]));
}

static void raise_signal(char **arguments)
{
    exit_unless(raise((int)parse_number(arguments[0])) == 0);
}

static void ignore_signal(char **arguments)
{
    exit_unless(signal((int)parse_number(arguments[0]), SIG_IGN) != SIG_ERR);
}

static void sleep_ms(char **arguments)
{
    exit_unless(usleep(parse_number(arguments[0]) * 1000) == 0);
}

/* Most of this CPU time is system time, because reading the CPU clock is a system call. */
static void consume_cpu_time(char **arguments)
{
    while (get_cpu_time_us() < parse_number(arguments[0]) * 1000)
        continue;
}

static void touch_memory(char **arguments)
{
    long mib = parse_number(arguments[0]);
    char *memory = map_memory(mib);

    for (long offset = 0; offset < mib * MIB; offset += 4096)
        memory[offset] = 1;
    exit_unless(munmap(memory, mib * MIB) == 0);
}

static void reserve_memory(char **arguments)
{
    map_memory(parse_number(arguments[0]));
}

static void grow_stack(char **arguments)
{
    consume_stack(parse_number(arguments[0]));
}

static void create_threads(char **arguments)
{
    pthread_attr_t attributes;
    pthread_t thread;

    exit_unless(pthread_attr_init(&attributes) == 0 &&
                pthread_attr_setstacksize(&attributes, MIB / 4) == 0);
    for (long i = parse_number(arguments[0]); i > 0; i--)
        exit_unless((errno = pthread_create(&thread, &attributes, sleep_long, nullptr)) == 0);
}

/* Each child starts a new session and sleeps, so it outlives its parent unless it is killed. */
static void create_orphans(char **arguments)
{
    for (long i = parse_number(arguments[0]); i > 0; i--) {
        pid_t child = fork();

        exit_unless(child >= 0);
        if (child == 0) {
            setsid();
            sleep_long(nullptr);
            _exit(0);
        }
    }
}

/* A child executes the remaining steps. The parent waits, and exits with 0 regardless of its
 * status. */
static void continue_in_child(char **)
{
    pid_t child = fork();

    exit_unless(child >= 0);
    if (child > 0) {
        exit_unless(waitpid(child, nullptr, 0) == child);
        _exit(0);
    }
}

static void fork_in_thread(char **)
{
    pthread_t thread;

    exit_unless(pthread_create(&thread, nullptr, fork_once, nullptr) == 0 &&
                pthread_join(thread, nullptr) == 0);
}

static void execute_program(char **arguments)
{
    exit_unless(execv(arguments[0], arguments) == 0);
}

static void invoke_syscall(char **arguments)
{
    exit_unless(syscall(parse_number(arguments[0]), -1L, 2L, 3L, 4L, 5L, 6L) >= 0);
}

static void connect_to_loopback(char **arguments)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(parse_number(arguments[0])),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    exit_unless(fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
}

static void create_symlink(char **arguments)
{
    exit_unless(symlink(arguments[0], arguments[1]) == 0);
}

static void create_directory(char **arguments)
{
    exit_unless(mkdir(arguments[0], 0755) == 0);
}

static void change_mode(char **arguments)
{
    exit_unless(chmod(arguments[0], parse_number(arguments[1])) == 0);
}

/* Prints each signal that is blocked or has a non-default disposition. */
static void print_modified_signals(void)
{
    struct sigaction action;
    sigset_t mask;

    exit_unless(sigprocmask(SIG_BLOCK, nullptr, &mask) == 0);
    for (int i = 1; i < NSIG; i++)
        if (sigismember(&mask, i) == 1 ||
            (sigaction(i, nullptr, &action) == 0 && action.sa_handler != SIG_DFL))
            printf("%d\n", i);
}

/* Prints the values of one process attribute, one per line. */
static void print_attribute(char **arguments)
{
    const char *attribute = arguments[0];
    cpu_set_t cores;

    exit_unless(sched_getaffinity(0, sizeof cores, &cores) == 0);
    for (int i = 0; i < 1024; i++)
        if ((strcmp(attribute, "fds") == 0 && fcntl(i, F_GETFD) >= 0) ||
            (strcmp(attribute, "cores") == 0 && CPU_ISSET(i, &cores)))
            printf("%d\n", i);
    for (char **entry = environ; strcmp(attribute, "env") == 0 && *entry; entry++)
        printf("%s\n", *entry);
    if (strcmp(attribute, "signals") == 0)
        print_modified_signals();
    if (strcmp(attribute, "cwd") == 0)
        printf("%s\n", getcwd(buffer, sizeof buffer));
    if (strcmp(attribute, "ids") == 0)
        printf("%u\n%u\n", getuid(), getgid());
    if (strcmp(attribute, "cpu-us") == 0)
        printf("%ld\n", get_cpu_time_us());
    exit_unless(fflush(stdout) == 0);
}

static const struct {
    const char *name;
    int argument_count;
    void (*execute)(char **arguments);
} STEPS[] = {
    {"print", 1, print_to_stdout},       /* TEXT */
    {"eprint", 1, print_to_stderr},      /* TEXT */
    {"expect", 1, expect_line},          /* TEXT */
    {"cat", 1, print_file},              /* PATH, or - for stdin */
    {"write", 2, write_to_fd},           /* FD BYTES */
    {"file", 2, write_to_file},          /* PATH BYTES */
    {"close", 1, close_fd},              /* FD */
    {"exit", 1, exit_with_status},       /* STATUS */
    {"raise", 1, raise_signal},          /* SIGNAL */
    {"ignore", 1, ignore_signal},        /* SIGNAL */
    {"sleep", 1, sleep_ms},              /* MILLISECONDS */
    {"spin", 1, consume_cpu_time},       /* MILLISECONDS of total CPU time */
    {"touch", 1, touch_memory},          /* MIB */
    {"reserve", 1, reserve_memory},      /* MIB */
    {"recurse", 1, grow_stack},          /* KIB */
    {"threads", 1, create_threads},      /* COUNT */
    {"orphans", 1, create_orphans},      /* COUNT */
    {"child", 0, continue_in_child},     /* no arguments */
    {"thread-fork", 0, fork_in_thread},  /* no arguments */
    {"exec", 1, execute_program},        /* PATH ARGUMENT... */
    {"syscall", 1, invoke_syscall},      /* NUMBER */
    {"connect", 1, connect_to_loopback}, /* PORT on loopback */
    {"symlink", 2, create_symlink},      /* TARGET PATH */
    {"mkdir", 1, create_directory},      /* PATH */
    {"chmod", 2, change_mode},           /* PATH MODE */
    {"show", 1, print_attribute},        /* fds, cores, env, signals, cwd, ids or cpu-us */
};

int main(int argc, char **argv)
{
    for (int index = 1; index < argc;) {
        size_t i = 0;

        while (i < ARRAY_SIZE(STEPS) && strcmp(STEPS[i].name, argv[index]) != 0)
            i++;
        errno = EINVAL;
        exit_unless(i < ARRAY_SIZE(STEPS) && index + STEPS[i].argument_count < argc);
        STEPS[i].execute(&argv[index + 1]);
        index += 1 + STEPS[i].argument_count;
    }
    return 0;
}
