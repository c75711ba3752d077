/* Calls stockade_run once for each run, on a single worker. The library is loaded by path, so that
 * any build can be timed. The driver's arguments are that path and prepare_ahead (0 or 1). The
 * worker's arguments are listed in enum argument_index. */
#include "checked.h"
#include "driver.h"

#include <dlfcn.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <stockade.h>

#define LOAD_SYMBOL(library, name) ((typeof(&(name)))find_symbol((library)->handle, #name))

enum argument_index { PROFILE, CPU_TIME, WALL_TIME, MEMORY, OUTPUT, ARGV };

struct library {
    void *handle;
    typeof(&stockade_run) run;
    typeof(&stockade_verdict_name) verdict_name;
    stockade_runner *runner;
    stockade_profile *profile;
    struct stockade_request request;
    struct stockade_result result;
};

static void *find_symbol(void *handle, const char *name)
{
    void *symbol = dlsym(handle, name);
    if (!symbol)
        errx(1, "%s", dlerror());
    return symbol;
}

static void build_request(struct library *library, const struct worker *worker)
{
    struct stockade_request *request = &library->request;
    LOAD_SYMBOL(library, stockade_request_init)(request);
    request->argv = (const char *const *)worker->arguments + ARGV;
    request->profile = library->profile;
    request->limits.cpu_time_us = parse_number(worker->arguments[CPU_TIME]);
    request->limits.wall_time_us = parse_number(worker->arguments[WALL_TIME]);
    request->limits.memory_bytes = parse_number(worker->arguments[MEMORY]);
    request->limits.output_bytes = parse_number(worker->arguments[OUTPUT]);
    request->streams[0].path = worker->input_path;
    request->streams[1].path = worker->output_path;
}

static void library_open_session(struct session *session)
{
    if (session->worker_count != 1)
        errx(2, "the library driver supports 1 worker, not %zu", session->worker_count);
    require_arguments(session->driver_arguments, 2);
    require_arguments(session->workers->arguments, ARGV + 1);
    struct library *library = session->driver_state = allocate_array(1, sizeof(*library));
    if (!(library->handle = dlopen(session->driver_arguments[0], RTLD_NOW)))
        errx(1, "%s", dlerror());
    library->run = LOAD_SYMBOL(library, stockade_run);
    library->verdict_name = LOAD_SYMBOL(library, stockade_verdict_name);

    struct stockade_error error;
    struct stockade_options options = {.prepare_ahead =
                                           parse_number(session->driver_arguments[1]) != 0};
    library->profile =
        LOAD_SYMBOL(library, stockade_profile_open)(session->workers->arguments[PROFILE], &error);
    if (!library->profile)
        errx(1, "%s", error.message);
    if (!(library->runner = LOAD_SYMBOL(library, stockade_runner_new)(&options)))
        errx(1, "out of memory");
    build_request(library, session->workers);
}

static void library_start_run(struct session *session, struct worker *)
{
    struct library *library = session->driver_state;
    if (library->run(library->runner, &library->request, &library->result) ==
        STOCKADE_SANDBOX_ERROR)
        errx(1, "%s", library->result.error.message);
}

static struct worker *library_finish_run(struct session *session)
{
    struct library *library = session->driver_state;
    const struct stockade_result *result = &library->result;
    if (asprintf(&session->workers->inline_report,
                 "{\"verdict\":\"%s\",\"cpu_time_us\":%" PRIu64 ",\"memory_bytes\":%" PRIu64
                 ",\"layer_count\":%d}",
                 library->verdict_name(result->verdict), result->cpu_time_us, result->memory_bytes,
                 __builtin_popcount(result->layers)) < 0)
        err(1, "asprintf");
    return session->workers;
}

static void library_close_session(struct session *session)
{
    struct library *library = session->driver_state;
    LOAD_SYMBOL(library, stockade_runner_free)(library->runner);
    LOAD_SYMBOL(library, stockade_profile_close)(library->profile);
    free(library);
}

const struct driver library_driver = {"library", library_open_session, library_start_run,
                                      library_finish_run, library_close_session};
