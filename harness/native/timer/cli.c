/* Spawns one process for each run. A worker's arguments are the paths for that process's standard
 * input and output, then its argv. */
#include "checked.h"
#include "driver.h"

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Some sandboxes leave an orphan after each run. Unless reaped, orphans exhaust the pid limit. */
static void cli_open_session(struct session *)
{
    if (prctl(PR_SET_CHILD_SUBREAPER, 1))
        err(1, "PR_SET_CHILD_SUBREAPER");
}

static void cli_start_run(struct session *, struct worker *worker)
{
    posix_spawn_file_actions_t actions;
    require_arguments(worker->arguments, 3);
    exit_on_error(posix_spawn_file_actions_init(&actions), "spawn actions");
    exit_on_error(posix_spawn_file_actions_addopen(&actions, 0, worker->arguments[0], O_RDONLY, 0),
                  "stdin");
    exit_on_error(posix_spawn_file_actions_addopen(&actions, 1, worker->arguments[1], O_WRONLY, 0),
                  "stdout");
    char **argv = worker->arguments + 2;
    exit_on_error(posix_spawn(&worker->pid, argv[0], &actions, nullptr, argv, environ), argv[0]);
    exit_on_error(posix_spawn_file_actions_destroy(&actions), "spawn actions");
}

static struct worker *cli_finish_run(struct session *session)
{
    for (;;) {
        int status;
        pid_t pid = wait(&status);
        if (pid < 0)
            err(1, "wait");
        for (size_t i = 0; i < session->worker_count; i++) {
            struct worker *worker = &session->workers[i];
            if (worker->pid == pid) {
                worker->pid = 0;
                worker->status = status;
                return worker;
            }
        }
    }
}

const struct driver cli_driver = {"cli", cli_open_session, cli_start_run, cli_finish_run, nullptr};
