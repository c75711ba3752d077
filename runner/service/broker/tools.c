#include "service/broker/tools.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "common/sys.h"
#include "service/broker/launch.h"
#include "service/shared/allocation.h"
#include "service/shared/file_io.h"

static constexpr uint64_t TEST_TIMEOUT_MS = 30'000;
/* /ready needs no authentication, so a test's result is cached unless the tool's file changes. */
static constexpr int64_t SUCCESS_TTL_MS = 300'000;
static constexpr int64_t FAILURE_TTL_MS = 10'000;

static const char *const TEST_COMMANDS[TOOL_COUNT] = {
    [TOOL_BASH] = "\"$tool\" -c :",
    [TOOL_PYTHON] =
        "\"$tool\" -c 'import ast, json, socket, sys; assert sys.hexversion >= 0x30800f0'",
    [TOOL_CC] = "echo 'int main(void) { return 0; }' >main.c && \"$tool\" -o main main.c && ./main",
    [TOOL_GDB] = "\"$tool\" -nx --batch -ex quit",
};

static pthread_mutex_t test_results_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct test_result {
    uint64_t file_ctime_ns;
    int64_t expiry_ms;
    bool succeeded;
} test_results[TOOL_COUNT];

size_t find_executable(const struct broker *broker, const char *name, size_t offset,
                       struct stat *metadata)
{
    const char *search_path = broker->search_path;

    while (search_path[offset += strspn(search_path + offset, ":")]) {
        const char *directory = search_path + offset;
        size_t length = strcspn(directory, ":");
        AUTO_FREE char *path = format_string("%.*s/%s", (int)length, directory, name);

        offset += length;
        if (*directory == '/' && stat(path, metadata) == 0 && S_ISREG(metadata->st_mode) &&
            (metadata->st_mode & 0111))
            return offset;
    }
    return 0;
}

/* The tool is looked up in only the first prefix_length bytes of the search path, which end with
 * the directory that has it on the host. Otherwise a tool that the sandbox hides would be replaced
 * silently by one from a later directory. */
static bool test_tool(const struct job_context *job, enum tool tool, size_t prefix_length)
{
    const struct broker *broker = job->broker;
    AUTO_FREE char *path_variable =
        format_string("PATH=%.*s", (int)prefix_length, broker->search_path);
    AUTO_FREE char *script =
        format_string("tool=$(command -v \"$0\") || { echo \"$0 is not visible\"; exit 127; }\n"
                      "PATH=$PATH$1\n%s",
                      TEST_COMMANDS[tool]);
    AUTO_CLOSE int output_fd = create_memory_file("", 0);
    struct job_context test_job = {.broker = job->broker, .runner = job->runner, .socket_fd = -1};
    const struct stockade_result *result = &test_job.report.result;
    struct launch launch;
    char output[256];

    launch_init(&launch, &test_job,
                (const char *[]){"/bin/sh", "-c", script, get_tool_name(tool),
                                 broker->search_path + prefix_length, nullptr});
    launch_add_variable(&launch, path_variable);
    launch.request.profile = tool == TOOL_GDB ? broker->debug_profile : broker->profile;
    launch.request.limits.wall_time_us = TEST_TIMEOUT_MS * US_PER_MS;
    launch.request.streams[STDOUT_FILENO].fd = launch.request.streams[STDERR_FILENO].fd = output_fd;
    if (launch_run(&launch, &test_job) && result->verdict == STOCKADE_OK)
        return true;
    bool has_output = sys_read_text(output_fd, output, sizeof output) > 0;
    stockade_log(&broker->config->log, STOCKADE_LOG_ERROR, "%s cannot run in a sandbox (%s): %s",
                 get_tool_name(tool), stockade_verdict_name(result->verdict),
                 has_output ? output : result->error.message);
    return false;
}

static enum tool_state get_tool_state(const struct job_context *job, enum tool tool)
{
    struct test_result *cached = &test_results[tool];
    struct stat metadata;
    size_t prefix_length = find_executable(job->broker, get_tool_name(tool), 0, &metadata);

    if (prefix_length == 0)
        return TOOL_NOT_INSTALLED;
    if (get_monotonic_ms() >= cached->expiry_ms ||
        cached->file_ctime_ns != timespec_to_ns(metadata.st_ctim)) {
        cached->succeeded = test_tool(job, tool, prefix_length);
        cached->file_ctime_ns = timespec_to_ns(metadata.st_ctim);
        cached->expiry_ms =
            get_monotonic_ms() + (cached->succeeded ? SUCCESS_TTL_MS : FAILURE_TTL_MS);
    }
    return cached->succeeded ? TOOL_USABLE : TOOL_CANNOT_RUN;
}

void get_tool_states(const struct job_context *job, enum tool_state states[TOOL_COUNT])
{
    pthread_mutex_lock(&test_results_mutex);
    for (enum tool tool = 0; tool < TOOL_COUNT; tool++)
        states[tool] = get_tool_state(job, tool);
    pthread_mutex_unlock(&test_results_mutex);
}
