/* Measures a run through its cgroup. Groups are reused, so counters are read as differences. */
#pragma once

#include "lib/layers/cgroup/cgroup.h"

/* These make the current values the zero point: of every measurement, or of CPU time alone. */
[[nodiscard]] bool cgroup_reset_accounting(struct cgroup *cgroup, struct stockade_error *error);
[[nodiscard]] bool cgroup_reset_cpu_time(struct cgroup *cgroup, struct stockade_error *error);

[[nodiscard]] bool cgroup_read_counters(struct cgroup *cgroup, struct cgroup_counters *counters,
                                        struct stockade_error *error);

/* Sets *memory_bytes to the peak since the previous call, excluding reclaimable page cache. */
[[nodiscard]] bool cgroup_sample_memory(struct cgroup *cgroup, uint64_t *memory_bytes,
                                        struct stockade_error *error);

/* Whether a sampled peak, including page cache, was within 1 MiB of the group's limit. */
bool cgroup_has_reached_memory_limit(const struct cgroup *cgroup);
