/* stockade-timer: times runs for `stockade-audit bench`, which validates their results.
 *
 *     stockade-timer DRIVER LIST [INPUT OUTPUT REPORT LIST]...
 *
 * A LIST is a count followed by that many arguments. The first LIST configures the driver; each
 * later group defines a worker. For each line "RUNS PAUSE_US" on standard input, the program makes
 * RUNS runs and keeps every worker busy. It writes the records only after the last run, so that the
 * reader does not compete with the runs for a core. Each record is a line
 * "WORKER STARTED_NS ENDED_NS STATUS REPORT_BYTES OUTPUT_BYTES", then the report, then the output.
 */
#include "checked.h"
#include "driver.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const struct driver *const DRIVERS[] = {&cli_driver, &batch_driver, &library_driver,
                                               &http_driver};

static uint64_t get_monotonic_ns(void)
{
    struct timespec now;
    if (clock_gettime(CLOCK_MONOTONIC, &now))
        err(1, "clock_gettime");
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Returns the LIST at `*cursor` as a null-terminated array, and advances `*cursor` past it. */
static char **parse_list(char ***cursor)
{
    require_arguments(*cursor, 1);
    size_t count = parse_number(*(*cursor)++);
    require_arguments(*cursor, count);
    char **list = allocate_array(count + 1, sizeof(*list));
    for (size_t i = 0; i < count; i++)
        list[i] = *(*cursor)++;
    return list;
}

/* Returns the content of `path` and truncates the file, so that a run which writes nothing does
 * not pass with the previous run's output. */
static char *read_and_truncate(const char *path, size_t *size)
{
    FILE *file = fopen(path, "r+e");
    if (!file || fseek(file, 0, SEEK_END))
        err(1, "%s", path);
    long length = ftell(file);
    if (length < 0 || fseek(file, 0, SEEK_SET))
        err(1, "%s", path);
    char *content = allocate_array((size_t)length + 1, 1);
    *size = fread(content, 1, (size_t)length, file);
    if (ferror(file) || ftruncate(fileno(file), 0) || fclose(file))
        err(1, "%s", path);
    return content;
}

static void write_run_record(FILE *records, size_t worker_index, struct worker *worker,
                             uint64_t ended_ns)
{
    size_t report_size = worker->inline_report ? strlen(worker->inline_report) : 0, output_size;
    char *report = worker->inline_report ? worker->inline_report
                                         : read_and_truncate(worker->report_path, &report_size);
    char *output = read_and_truncate(worker->output_path, &output_size);
    if (fprintf(records, "%zu %" PRIu64 " %" PRIu64 " %d %zu %zu\n", worker_index,
                worker->started_ns, ended_ns, worker->status, report_size, output_size) < 0 ||
        fwrite(report, 1, report_size, records) != report_size ||
        fwrite(output, 1, output_size, records) != output_size)
        err(1, "cannot record a run");
    free(report);
    free(output);
    worker->inline_report = nullptr;
}

static void start_timed_run(const struct driver *driver, struct session *session,
                            struct worker *worker, uint64_t pause_us)
{
    if (pause_us && usleep((useconds_t)pause_us))
        err(1, "usleep");
    worker->started_ns = get_monotonic_ns();
    driver->start_run(session, worker);
}

static void run_block(const struct driver *driver, struct session *session, uint64_t run_count,
                      uint64_t pause_us)
{
    char *buffer;
    size_t size, started_count = 0;
    FILE *records = open_memstream(&buffer, &size);
    if (!records)
        err(1, "open_memstream");
    for (; started_count < run_count && started_count < session->worker_count; started_count++)
        start_timed_run(driver, session, &session->workers[started_count], pause_us);
    for (uint64_t ended_count = 0; ended_count < run_count; ended_count++) {
        struct worker *worker = driver->finish_run(session);
        write_run_record(records, (size_t)(worker - session->workers), worker, get_monotonic_ns());
        if (started_count++ < run_count)
            start_timed_run(driver, session, worker, pause_us);
    }
    if (fclose(records) || fwrite(buffer, 1, size, stdout) != size || fflush(stdout))
        err(1, "cannot write the records");
    free(buffer);
}

static const struct driver *find_driver(const char *name)
{
    for (size_t i = 0; i < sizeof(DRIVERS) / sizeof(DRIVERS[0]); i++)
        if (strcmp(DRIVERS[i]->name, name) == 0)
            return DRIVERS[i];
    errx(2, "unknown driver \"%s\"", name);
}

int main(int argc, char **argv)
{
    require_arguments(argv, 2);
    const struct driver *driver = find_driver(argv[1]);
    char **cursor = argv + 2;
    struct session session = {.driver_arguments = parse_list(&cursor)};
    session.workers = allocate_array((size_t)argc, sizeof(*session.workers));
    do {
        struct worker *worker = &session.workers[session.worker_count++];
        require_arguments(cursor, 3);
        worker->input_path = *cursor++;
        worker->output_path = *cursor++;
        worker->report_path = *cursor++;
        worker->arguments = parse_list(&cursor);
    } while (*cursor);

    driver->open_session(&session);
    char run_count_text[24], pause_text[24];
    while (scanf("%23s %23s", run_count_text, pause_text) == 2)
        run_block(driver, &session, parse_number(run_count_text), parse_number(pause_text));
    if (driver->close_session)
        driver->close_session(&session);

    for (size_t i = 0; i < session.worker_count; i++)
        free(session.workers[i].arguments);
    free(session.workers);
    free(session.driver_arguments);
    return 0;
}
