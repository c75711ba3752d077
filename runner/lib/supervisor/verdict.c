#include "lib/supervisor/verdict.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/arithmetic.h"
#include "common/clock.h"
#include "common/error.h"
#include "lib/layers/user.h"
#include "profile/discovery/elf_file.h"

/* The kernel charges memory in batches, so an allocation can fail this far below the limit. */
static constexpr uint64_t CHARGE_BATCH_BYTES = 512 * 1024;

unsigned find_exceeded_limits(const struct run *run, uint64_t now_ns)
{
    const struct stockade_limits *limits = &run->sandbox->config.launch.limits;
    const struct relay *relays = run->streams.relays;
    const struct disk_usage *disk = &run->disk_usage;
    uint64_t elapsed_us = saturating_subtract(now_ns, run->sandbox->shared.started_ns) / NS_PER_US;
    unsigned exceeded = 0;

    if (run->usage.cpu_time_us > limits->cpu_time_us)
        exceeded |= STOCKADE_LIMIT_CPU_TIME;
    if (elapsed_us >= limits->wall_time_us || run->has_undelivered_output)
        exceeded |= STOCKADE_LIMIT_WALL_TIME;
    if (run->usage.is_out_of_memory || run->usage.memory_bytes > limits->memory_bytes)
        exceeded |= STOCKADE_LIMIT_MEMORY;
    if (relays[STDOUT_FILENO].is_over_limit || relays[STDERR_FILENO].is_over_limit ||
        disk->has_truncated_file || run->copies.is_output_truncated)
        exceeded |= STOCKADE_LIMIT_OUTPUT;
    if (run->usage.has_denied_fork)
        exceeded |= STOCKADE_LIMIT_PROCESSES;
    if (disk->is_over_limit || disk->is_scratch_full)
        exceeded |= STOCKADE_LIMIT_SCRATCH;
    return exceeded;
}

/* The size of the segments that exec must map, which includes static arrays. */
static uint64_t read_image_size(const char *program)
{
    struct elf_file file;

    (void)elf_file_read(&file, program);
    elf_file_free(&file);
    return file.image_bytes;
}

/* Whether a program that did not exit with 0 failed because an allocation was denied. */
static bool is_memory_failure(const struct run *run)
{
    const struct launch_config *launch = &run->sandbox->config.launch;
    uint64_t limit_bytes = launch->limits.memory_bytes;

    if (limit_bytes == STOCKADE_UNLIMITED)
        return false;
    if (saturating_add(run->usage.memory_bytes, CHARGE_BATCH_BYTES) >=
        max_u64(limit_bytes, 8 * CHARGE_BATCH_BYTES))
        return true;
    if (run->is_stopped)
        return false;
    return run->notifications.max_denied_allocation_bytes > limit_bytes ||
           run->streams.stderr_relay->found_memory_error ||
           (run->result->signal == SIGSEGV && !run->request->program_inside &&
            read_image_size(launch->program) >
                max_u64(limit_bytes, run->sandbox->host->memory_bytes));
}

/* Whether the program, or one of its children, was terminated by SIGXFSZ. */
static bool is_file_size_failure(const struct run *run)
{
    return run->sandbox->config.launch.limits.output_bytes != STOCKADE_UNLIMITED &&
           (run->result->signal == SIGXFSZ ||
            (run->result->exit_code > 0 && run->streams.stderr_relay->found_file_size_error));
}

static void record_measurements(struct run *run)
{
    const struct shared_state *shared = &run->sandbox->shared;
    const struct relay *output = &run->streams.relays[STDOUT_FILENO];
    struct stockade_result *result = run->result;

    if (WIFEXITED(shared->wait_status))
        result->exit_code = WEXITSTATUS(shared->wait_status);
    else
        result->signal = WTERMSIG(shared->wait_status);
    result->cpu_time_us = run->usage.cpu_time_us;
    result->wall_time_us = saturating_subtract(shared->ended_ns, shared->started_ns) / NS_PER_US;
    result->wait_time_us = min_u64(run->usage.run_queue_wait_ns / NS_PER_US, result->wall_time_us);
    result->memory_bytes = run->usage.memory_bytes;
    result->ended_at_ns =
        min_u64(shared->ended_ns, output->source_closed_ns ? output->source_closed_ns : UINT64_MAX);
    result->broken_pipe =
        output->is_sink_broken || run->streams.relays[STDERR_FILENO].is_sink_broken;
    result->layers = run->sandbox->config.layers;
    result->shared_uid = !user_has_own_host_uid(&run->sandbox->config);
    result->limits_hit = find_exceeded_limits(run, shared->ended_ns);
    if (result->exit_code != 0 && is_memory_failure(run))
        result->limits_hit |= STOCKADE_LIMIT_MEMORY;
    if (is_file_size_failure(run))
        result->limits_hit |= STOCKADE_LIMIT_OUTPUT;
}

/* Fails if the host, and not the program, caused the program's failure. */
static bool rule_out_host_failure(struct run *run)
{
    const struct sandbox *sandbox = run->sandbox;
    struct stockade_result *result = run->result;

    /* The loader exits with 127 for a missing library, and with 1 for one that is too old. */
    if (sandbox->hidden_library && (result->exit_code == 127 || result->exit_code == 1)) {
        result->start_errno = ELIBACC;
        return error_set(&result->error, "cannot start %s: its library %s is not visible",
                         sandbox->config.launch.program, sandbox->hidden_library) ||
               error_append_remedy(
                   &result->error,
                   "add it as a read-only path, or to library_paths in the host configuration");
    }
    if (run->usage.is_host_out_of_memory)
        return error_set(&result->error, "the host ran out of memory below the program's limit");
    if (run->disk_usage.is_host_disk_full && result->exit_code != 0 && !run->is_stopped &&
        !run->disk_usage.is_over_limit)
        return error_set(&result->error, "the disk of a writable path is full");
    return true;
}

static enum stockade_verdict select_verdict(const struct run *run, bool is_sandbox_ok)
{
    const struct stockade_result *result = run->result;

    if (run->is_cancelled)
        return STOCKADE_CANCELLED;
    if (!is_sandbox_ok)
        return STOCKADE_SANDBOX_ERROR;
    if (run->notifications.has_violation)
        return STOCKADE_FORBIDDEN_SYSCALL;
    if (result->limits_hit & STOCKADE_LIMIT_MEMORY)
        return STOCKADE_MEMORY_LIMIT;
    if ((result->limits_hit & STOCKADE_LIMIT_OUTPUT) || run->disk_usage.is_over_limit)
        return STOCKADE_OUTPUT_LIMIT;
    if (result->limits_hit & STOCKADE_LIMIT_CPU_TIME)
        return STOCKADE_CPU_TIME_LIMIT;
    if (result->limits_hit & STOCKADE_LIMIT_WALL_TIME)
        return STOCKADE_WALL_TIME_LIMIT;
    return result->exit_code == 0 ? STOCKADE_OK : STOCKADE_RUNTIME_ERROR;
}

void determine_verdict(struct run *run, bool is_sandbox_ok)
{
    struct stockade_result *result = run->result;

    if (run->has_started && !run->sandbox->shared.failure.error_number) {
        record_measurements(run);
        is_sandbox_ok = is_sandbox_ok && rule_out_host_failure(run);
    }
    result->verdict = select_verdict(run, is_sandbox_ok);
    if (result->verdict == STOCKADE_FORBIDDEN_SYSCALL)
        result->violation = run->notifications.violation;
    if (result->verdict != STOCKADE_SANDBOX_ERROR)
        result->error.message[0] = '\0';
}
