/* Measures the program's time and memory through its cgroup or, without the cgroup layer, through
 * its main process. */
#pragma once

#include "lib/sandbox/sandbox.h"

struct usage {
    uint64_t cpu_time_us;
    uint64_t run_queue_wait_ns, launcher_run_queue_wait_ns;
    uint64_t memory_bytes;
    bool is_out_of_memory;      /* the OOM killer acted at the program's own limit */
    bool is_host_out_of_memory; /* it acted at the limit of the host or of a parent group */
    bool has_denied_fork;
    unsigned sample_count;
};

/* Excludes the launcher's usage so far. The launcher must be blocked in its exec. */
[[nodiscard]] bool usage_start(struct usage *usage, const struct sandbox *sandbox,
                               struct stockade_error *error);

/* is_final: the program has ended. */
[[nodiscard]] bool usage_sample(struct usage *usage, const struct sandbox *sandbox, bool is_final,
                                struct stockade_error *error);
