/* The interface between the timing loop (main.c) and its drivers. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Makes one run at a time, with files of its own. Workers run concurrently. */
struct worker {
    const char *input_path;  /* the program's standard input */
    const char *output_path; /* the program's standard output */
    const char *report_path; /* the file to which a command writes its verdict */
    char **arguments;        /* what to run; specific to the driver; null-terminated */

    uint64_t started_ns;
    int status;          /* of the last run: a wait status or an HTTP status */
    char *inline_report; /* the verdict, if it is not in report_path; freed by the timing loop */
    pid_t pid;           /* used by the cli driver */
    int socket_fd;       /* used by the http driver */
};

struct session {
    char **driver_arguments; /* shared by all workers; specific to the driver; null-terminated */
    struct worker *workers;
    size_t worker_count;
    void *driver_state;
};

/* One way to request a run. The measured interval covers start_run and finish_run. Each function
 * exits the process on failure. */
struct driver {
    const char *name;
    void (*open_session)(struct session *session);
    void (*start_run)(struct session *session, struct worker *worker);
    /* Waits for any started run to end, and returns its worker. */
    struct worker *(*finish_run)(struct session *session);
    void (*close_session)(struct session *session); /* may be nullptr */
};

extern const struct driver cli_driver, batch_driver, library_driver, http_driver;
