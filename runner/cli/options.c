#include "cli/options.h"

#include <stdio.h>
#include <string.h>

#include "cli/diagnostics.h"
#include "cli/job.h"
#include "common/macros.h"

#define JOB_FIELD(member) offsetof(struct job, member)
#define LIMIT_FIELD(member) JOB_FIELD(request.limits.member)

static constexpr unsigned STREAM_SCOPES = SCOPE_RUN | SCOPE_BATCH_REQUEST;
static constexpr unsigned RESULT_SCOPES = SCOPE_RUN | SCOPE_BATCH_REQUEST | SCOPE_SUBMISSION;
static constexpr unsigned LOG_SCOPES = RESULT_SCOPES | SCOPE_BATCH;
/* The scopes that configure exactly one run, and those plus the defaults of a batch. */
static constexpr unsigned SINGLE_RUN_SCOPES = RESULT_SCOPES | SCOPE_INTERACTOR;
static constexpr unsigned RUN_SCOPES = SINGLE_RUN_SCOPES | SCOPE_BATCH;
static constexpr unsigned COMMAND_LINE_SCOPES = ~(unsigned)SCOPE_BATCH_REQUEST;

static const struct option_spec OPTIONS[] = {
    {"profile", "NAME|FILE", "limits, paths and system calls (default: native)", RUN_SCOPES,
     OPTION_STRING, JOB_FIELD(profile_name)},
    {"cpu-time", "DURATION", "limit on user plus system time of the process tree", RUN_SCOPES,
     OPTION_DURATION, LIMIT_FIELD(cpu_time_us)},
    {"wall-time", "DURATION", "limit on elapsed time", RUN_SCOPES, OPTION_DURATION,
     LIMIT_FIELD(wall_time_us)},
    {"memory", "SIZE", "limit on peak memory, including files in /box", RUN_SCOPES, OPTION_SIZE,
     LIMIT_FIELD(memory_bytes)},
    {"stack", "SIZE", "stack size of the main thread", RUN_SCOPES, OPTION_SIZE,
     LIMIT_FIELD(stack_bytes)},
    {"output", "SIZE", "limit on each output stream and each file", RUN_SCOPES, OPTION_SIZE,
     LIMIT_FIELD(output_bytes)},
    {"processes", "N", "limit on concurrent processes and threads", RUN_SCOPES, OPTION_COUNT,
     LIMIT_FIELD(processes)},
    {"scratch", "SIZE", "size of /box, and limit on growth of --rw paths", RUN_SCOPES, OPTION_SIZE,
     LIMIT_FIELD(scratch_bytes)},
    {"stdin", "FILE", "read standard input from FILE", STREAM_SCOPES, OPTION_STRING,
     JOB_FIELD(request.streams[0].path)},
    {"stdout", "FILE", "write standard output to FILE", STREAM_SCOPES, OPTION_STRING,
     JOB_FIELD(request.streams[1].path)},
    {"stderr", "FILE", "write standard error to FILE", SINGLE_RUN_SCOPES, OPTION_STRING,
     JOB_FIELD(request.streams[2].path)},
    {"env", "K=V", "set an environment variable", RUN_SCOPES, OPTION_ENV, 0},
    {"ro", "PATH", "expose a host path, read-only", RUN_SCOPES, OPTION_READ_ONLY_PATH, 0},
    {"rw", "PATH", "expose a host path, writable", RUN_SCOPES, OPTION_WRITABLE_PATH, 0},
    {"workdir", "DIR", "the program's working directory (default: /box)", RUN_SCOPES, OPTION_STRING,
     JOB_FIELD(request.workdir)},
    {"copy-in", "[NAME=]FILE", "copy FILE into /box before the run", RUN_SCOPES, OPTION_COPY_IN, 0},
    {"copy-out", "NAME=FILE", "copy /box/NAME to FILE after the run", SINGLE_RUN_SCOPES,
     OPTION_COPY_OUT, 0},
    {"cpu", "N", "pin the program to core N", SINGLE_RUN_SCOPES, OPTION_INTEGER,
     JOB_FIELD(request.cpu)},
    {"without", "LAYER[,LAYER]", "disable the named layers, or \"all\"", RUN_SCOPES, OPTION_LAYERS,
     0},
    {"result", "FILE|-", "write the result as JSON", RESULT_SCOPES, OPTION_STRING,
     JOB_FIELD(result_path)},
    {"result-fd", "N", "write the result to descriptor N", SCOPE_RUN | SCOPE_SUBMISSION,
     OPTION_INTEGER, JOB_FIELD(result_fd)},
    {"log", "FILE", "append the log to FILE", LOG_SCOPES, OPTION_STRING, JOB_FIELD(log_path)},
    {"log-level", "LEVEL", "debug, info, warn or error", LOG_SCOPES, OPTION_LOG_LEVEL,
     JOB_FIELD(log_level)},
    {"jobs", "N", "run N requests concurrently (default: 1)", SCOPE_BATCH, OPTION_INTEGER,
     JOB_FIELD(worker_count)},
    {"pin", "", "pin each job to a separate core", SCOPE_BATCH, OPTION_FLAG,
     JOB_FIELD(pin_workers)},
    {"layers", "", "test only the layers, not the toolchains", SCOPE_DOCTOR, OPTION_FLAG,
     JOB_FIELD(layers_only)},
    {"json", "", "print JSON", SCOPE_DOCTOR | SCOPE_PROFILE_SHOW, OPTION_FLAG,
     JOB_FIELD(print_json)},
    {"format", "bpf|oci", "raw BPF, or the seccomp JSON of OCI and Docker", SCOPE_PROFILE_EXPORT,
     OPTION_STRING, JOB_FIELD(export_format)},
    {"help", "", "print this text", COMMAND_LINE_SCOPES, OPTION_FLAG, JOB_FIELD(print_help)},
};

/* --output is a path in "profile export", and a limit in every other scope. */
static const struct option_spec EXPORT_OUTPUT_OPTION = {
    .name = "output",
    .placeholder = "FILE",
    .description = "write to FILE (default: standard output)",
    .scopes = SCOPE_PROFILE_EXPORT,
    .type = OPTION_STRING,
    .job_offset = JOB_FIELD(export_path),
};

static bool has_name(const struct option_spec *option, const char *name, size_t length)
{
    if (length >= sizeof option->name || option->name[length] != '\0')
        return false;
    for (size_t i = 0; i < length; i++) {
        int lowercase = name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i];
        if ((lowercase == '_' ? '-' : lowercase) != option->name[i])
            return false;
    }
    return true;
}

const struct option_spec *find_option(const char *name, size_t length, enum option_scope scope)
{
    if (scope == SCOPE_PROFILE_EXPORT && has_name(&EXPORT_OUTPUT_OPTION, name, length))
        return &EXPORT_OUTPUT_OPTION;
    for (size_t i = 0; i < ARRAY_SIZE(OPTIONS); i++)
        if (has_name(&OPTIONS[i], name, length))
            return &OPTIONS[i];
    return nullptr;
}

static void print_option(const struct option_spec *option, enum option_scope scope)
{
    int placeholder_width = 24 - (int)strlen(option->name);

    if (option->scopes & scope)
        printf("  --%s %-*s%s%s\n", option->name, placeholder_width, option->placeholder,
               option->description, is_repeatable_option(option) ? " (repeatable)" : "");
}

int print_help(const char *usage, enum option_scope scope)
{
    printf("%s\nOptions:\n", usage);
    print_option(&EXPORT_OUTPUT_OPTION, scope);
    for (size_t i = 0; i < ARRAY_SIZE(OPTIONS); i++)
        print_option(&OPTIONS[i], scope);
    if (scope & RUN_SCOPES)
        printf("\nA DURATION needs a unit: 500ms, 1.5s. A SIZE is bytes, or 64K, 256M, 1G.\n"
               "An omitted limit has the profile's value; \"none\" disables a limit.\n");
    return flush_stdout();
}
