#include "lib/supervisor/usage.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/arithmetic.h"
#include "lib/child/procfs.h"
#include "lib/layers/cgroup/accounting.h"
#include "lib/layers/cgroup/control_files.h"

/* The run queue wait is read at every fourth sample, for a bounded number of threads. */
static constexpr unsigned THREAD_SAMPLE_PERIOD = 4;
static constexpr unsigned MAX_SAMPLED_THREADS = 64;
static constexpr uint64_t US_PER_SECOND = 1'000'000;

bool usage_start(struct usage *usage, const struct sandbox *sandbox, struct stockade_error *error)
{
    procfs_update_run_queue_wait(&sandbox->shared, sandbox->created_ns,
                                 &usage->launcher_run_queue_wait_ns);
    return !sandbox_has_layer(sandbox, STOCKADE_LAYER_CGROUP) ||
           cgroup_reset_cpu_time(&sandbox->slot->cgroup, error);
}

struct thread_scan {
    int proc_fd;
    uint64_t max_wait_ns;
    unsigned thread_count;
};

static bool sample_thread_wait(pid_t thread_id, void *context)
{
    struct thread_scan *scan = context;
    char name[16];

    (void)snprintf(name, sizeof name, "%d", thread_id);
    scan->max_wait_ns =
        max_u64(scan->max_wait_ns, procfs_read_run_queue_wait_ns(scan->proc_fd, name));
    return ++scan->thread_count < MAX_SAMPLED_THREADS;
}

static bool sample_cgroup(struct usage *usage, const struct sandbox *sandbox, bool is_final,
                          struct stockade_error *error)
{
    struct cgroup *cgroup = &sandbox->slot->cgroup;
    struct cgroup_counters counters = {};
    uint64_t memory_bytes = 0;

    if (!cgroup_read_counters(cgroup, &counters, error) ||
        !cgroup_sample_memory(cgroup, &memory_bytes, error))
        return false;
    usage->cpu_time_us = counters.cpu_time_us;
    usage->memory_bytes = max_u64(usage->memory_bytes, memory_bytes);
    usage->has_denied_fork = counters.denied_fork_count > 0;
    usage->is_out_of_memory =
        counters.oom_kill_count > 0 && cgroup_has_reached_memory_limit(cgroup);
    usage->is_host_out_of_memory = counters.oom_kill_count > 0 && !usage->is_out_of_memory;
    if (usage->is_out_of_memory)
        usage->memory_bytes = max_u64(usage->memory_bytes, cgroup->memory_limit_bytes);
    if (!is_final && ++usage->sample_count % THREAD_SAMPLE_PERIOD == 0) {
        struct thread_scan scan = {.proc_fd = sandbox->config.host.proc_fd};
        cgroup_visit_threads(cgroup, sample_thread_wait, &scan);
        usage->run_queue_wait_ns = max_u64(usage->run_queue_wait_ns, scan.max_wait_ns);
    }
    return true;
}

static uint64_t timeval_to_us(struct timeval value)
{
    return (uint64_t)value.tv_sec * US_PER_SECOND + (uint64_t)value.tv_usec;
}

static void sample_reaped_processes(struct usage *usage, const struct rusage *children)
{
    struct rusage caller = {};

    usage->cpu_time_us = max_u64(usage->cpu_time_us, timeval_to_us(children->ru_utime) +
                                                         timeval_to_us(children->ru_stime));
    /* The launcher inherits the caller's peak RSS, so only a higher value is the program's. */
    if (getrusage(RUSAGE_SELF, &caller) == 0 && children->ru_maxrss > caller.ru_maxrss)
        usage->memory_bytes = max_u64(usage->memory_bytes, (uint64_t)children->ru_maxrss * 1024);
}

static void sample_main_process(struct usage *usage, const struct sandbox *sandbox)
{
    int proc_fd = sandbox->config.host.proc_fd;
    const char *process_name = sandbox->shared.program_proc_name;
    const char *cursor = nullptr;
    char text[4096];

    procfs_read_file(proc_fd, process_name, "status", text, sizeof text);
    if (!sandbox->shared.launcher_shares_memory && (cursor = strstr(text, "\nVmHWM:")))
        usage->memory_bytes = max_u64(usage->memory_bytes, sys_parse_decimal(&cursor) * 1024);

    procfs_read_file(proc_fd, process_name, "stat", text, sizeof text);
    if (!(cursor = strrchr(text, ')')))
        return;
    /* Numbers 11 to 14 after the command name are utime, stime, cutime and cstime. */
    uint64_t tick_count = 0;
    for (int field = 1; field <= 14; field++) {
        uint64_t value = sys_parse_decimal(&cursor);
        tick_count += field > 10 ? value : 0;
    }
    usage->cpu_time_us = tick_count * US_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
}

bool usage_sample(struct usage *usage, const struct sandbox *sandbox, bool is_final,
                  struct stockade_error *error)
{
    if (is_final)
        usage->run_queue_wait_ns = saturating_subtract(
            max_u64(usage->run_queue_wait_ns, sandbox->shared.run_queue_wait_ns),
            usage->launcher_run_queue_wait_ns);
    if (sandbox_has_layer(sandbox, STOCKADE_LAYER_CGROUP))
        return sample_cgroup(usage, sandbox, is_final, error);
    if (is_final)
        sample_reaped_processes(usage, &sandbox->shared.children_usage);
    else
        sample_main_process(usage, sandbox);
    return true;
}
