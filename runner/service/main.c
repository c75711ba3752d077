/* stockaded consists of two processes. The broker (broker/) keeps its privileges and runs the
 * sandboxes. Its child, the front (front/), drops all privileges and then serves HTTP.
 * shared/broker_protocol.h defines every message between them.
 */
#include <netdb.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/sys.h"
#include "service/broker/broker.h"
#include "service/broker/workers.h"
#include "service/front/front.h"
#include "service/shared/fd_passing.h"

enum { EXIT_FRONT_FAILED = 1, EXIT_CANNOT_START = 2 };

static const char USAGE[] =
    "usage: stockaded [--help | --version]\n"
    "\n"
    "Runs untrusted code in sandboxes, over HTTP. Settings come from the environment:\n"
    "  SANDBOX_SHARED_SECRET       the bearer token that callers must send\n"
    "  PTH_EXECUTION_GRANT_SECRET  the key that signs grants for interpreters\n"
    "  HOST, PORT                  where to listen (127.0.0.1, 8080)\n"
    "  STOCKADE_WORKSPACES         the directory that commands may work in\n"
    "See stockaded(8) for the others.\n";

/* Returns the listening socket, or -1. */
static int open_listener(const struct config *config, struct stockade_error *error)
{
    struct addrinfo hints = {.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM}, *address;
    char port[8];
    int enabled = 1;

    (void)snprintf(port, sizeof port, "%d", (int)config->port);
    int status = getaddrinfo(config->host, port, &hints, &address);
    if (status != 0) {
        error_set(error, "cannot resolve HOST %s: %s", config->host, gai_strerror(status));
        return -1;
    }
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof enabled) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &enabled, sizeof enabled) < 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled) < 0 ||
        bind(fd, address->ai_addr, address->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0) {
        error_set_errno(error, "cannot listen on %s port %s", config->host, port);
        sys_close(&fd);
    }
    freeaddrinfo(address);
    return fd;
}

/* Sets *blocked_signals to the signals that wait_for_front receives. */
static bool prepare_process(sigset_t *blocked_signals, struct stockade_error *error)
{
    struct rlimit file_limit;

    sigemptyset(blocked_signals);
    sigaddset(blocked_signals, SIGTERM);
    sigaddset(blocked_signals, SIGINT);
    sigaddset(blocked_signals, SIGCHLD);
    if (close_range(STDERR_FILENO + 1, ~0U, 0) < 0 || sodium_init() < 0 ||
        signal(SIGPIPE, SIG_IGN) == SIG_ERR || signal(SIGCHLD, SIG_DFL) == SIG_ERR ||
        sigprocmask(SIG_BLOCK, blocked_signals, nullptr) < 0 ||
        getrlimit(RLIMIT_NOFILE, &file_limit) < 0)
        return error_set_errno(error, "cannot initialize the process");
    file_limit.rlim_cur = file_limit.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &file_limit) == 0 ||
           error_set_errno(error, "cannot raise RLIMIT_NOFILE to its hard limit");
}

/* Forks the front, and stores the broker's end of each channel. Returns the front's pid, or -1. */
static pid_t start_front(const struct config *config, const struct secrets *secrets,
                         int broker_channel_fds[CHANNEL_COUNT], struct stockade_error *error)
{
    AUTO_CLOSE int listener_fd = open_listener(config, error);
    int front_channel_fds[CHANNEL_COUNT];
    pid_t broker_pid = getpid();

    if (listener_fd < 0)
        return -1;
    for (int channel = 0; channel < CHANNEL_COUNT; channel++) {
        int fds[2];
        if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds) < 0) {
            error_set_errno(error, "cannot create a socket pair");
            return -1;
        }
        broker_channel_fds[channel] = fds[0];
        front_channel_fds[channel] = fds[1];
    }
    pid_t front_pid = fork();
    if (front_pid == 0) {
        close_fds(broker_channel_fds, CHANNEL_COUNT);
        if (front_run(config, secrets, listener_fd, front_channel_fds, broker_pid, error))
            _exit(0);
        stockade_log(&config->log, STOCKADE_LOG_ERROR, "%s", error->message);
        _exit(EXIT_CANNOT_START);
    }
    if (front_pid < 0)
        error_set_errno(error, "cannot fork");
    close_fds(front_channel_fds, CHANNEL_COUNT);
    return front_pid;
}

/* Forwards SIGTERM and SIGINT to the front until it exits. Returns the service's exit status. */
static int wait_for_front(const struct config *config, pid_t front_pid,
                          const sigset_t *blocked_signals)
{
    int status = 0;

    while (waitpid(front_pid, &status, WNOHANG) == 0) {
        int signal_number = sigwaitinfo(blocked_signals, nullptr);
        if ((signal_number == SIGTERM || signal_number == SIGINT) && kill(front_pid, SIGTERM) < 0)
            return EXIT_FRONT_FAILED;
    }
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    stockade_log(&config->log, STOCKADE_LOG_ERROR, "the HTTP process was killed by signal %d",
                 WTERMSIG(status));
    return EXIT_FRONT_FAILED;
}

int main(int argc, char **argv)
{
    static struct config config;
    static struct broker broker;
    static struct secrets secrets;
    struct stockade_error error;
    int channel_fds[CHANNEL_COUNT];
    sigset_t blocked_signals;
    pid_t front_pid = -1;

    if (argc == 2 && !strcmp(argv[1], "--version"))
        return puts("stockaded " STOCKADE_VERSION) < 0;
    if (argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")))
        return fputs(USAGE, stdout) < 0;
    if (argc > 1)
        return fputs(USAGE, stderr) < 0 ? 1 : EXIT_CANNOT_START;

    if (config_load(&config, &error) && prepare_process(&blocked_signals, &error) &&
        secrets_load(&secrets, &error) && broker_init(&broker, &config, &error))
        front_pid = start_front(&config, &secrets, channel_fds, &error);
    secrets_erase(&secrets);
    if (front_pid < 0 || !workers_start(&broker, channel_fds, &error)) {
        stockade_log(&config.log, STOCKADE_LOG_ERROR, "%s", error.message);
        return EXIT_CANNOT_START;
    }
    int exit_status = wait_for_front(&config, front_pid, &blocked_signals);
    workers_wait_for_exit();
    return exit_status;
}
