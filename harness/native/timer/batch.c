/* Sends one request line for each run to a persistent server, whose argv is the driver's arguments.
 * A worker's only argument is its request, whose "id" must be the worker's index. */
#include "checked.h"
#include "driver.h"

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct server {
    pid_t pid;
    FILE *requests, *results;
};

static void batch_open_session(struct session *session)
{
    struct server *server = session->driver_state = allocate_array(1, sizeof(*server));
    int request_pipe[2], result_pipe[2];
    if (pipe2(request_pipe, O_CLOEXEC) || pipe2(result_pipe, O_CLOEXEC))
        err(1, "cannot create pipes for the batch server");
    posix_spawn_file_actions_t actions;
    char **argv = session->driver_arguments;
    require_arguments(argv, 1);
    exit_on_error(posix_spawn_file_actions_init(&actions), "spawn actions");
    exit_on_error(posix_spawn_file_actions_adddup2(&actions, request_pipe[0], 0), "stdin");
    exit_on_error(posix_spawn_file_actions_adddup2(&actions, result_pipe[1], 1), "stdout");
    exit_on_error(posix_spawn(&server->pid, argv[0], &actions, nullptr, argv, environ), argv[0]);
    exit_on_error(posix_spawn_file_actions_destroy(&actions), "spawn actions");
    server->requests = fdopen(request_pipe[1], "w");
    server->results = fdopen(result_pipe[0], "r");
    if (!server->requests || !server->results || close(request_pipe[0]) || close(result_pipe[1]))
        err(1, "cannot connect to the batch server");
}

static void batch_start_run(struct session *session, struct worker *worker)
{
    struct server *server = session->driver_state;
    require_arguments(worker->arguments, 1);
    if (fprintf(server->requests, "%s\n", worker->arguments[0]) < 0 || fflush(server->requests))
        err(1, "cannot send a request");
}

static struct worker *batch_finish_run(struct session *session)
{
    static const char ID_KEY[] = "\"id\":";
    struct server *server = session->driver_state;
    char *line = nullptr;
    size_t capacity = 0;
    if (getline(&line, &capacity, server->results) < 0)
        errx(1, "the batch server exited without a result");
    /* The harness parses the rest of the line; here that would count as the runner's time. */
    const char *id = strstr(line, ID_KEY);
    size_t index = id ? strtoul(id + strlen(ID_KEY), nullptr, 10) : SIZE_MAX;
    if (index >= session->worker_count)
        errx(1, "a result has no valid request id: %s", line);
    session->workers[index].inline_report = line;
    return &session->workers[index];
}

static void batch_close_session(struct session *session)
{
    struct server *server = session->driver_state;
    if (fclose(server->requests) || waitpid(server->pid, nullptr, 0) < 0 || fclose(server->results))
        err(1, "cannot stop the batch server");
    free(server);
}

const struct driver batch_driver = {"batch", batch_open_session, batch_start_run, batch_finish_run,
                                    batch_close_session};
