#include "lib/layers/cgroup/accounting.h"

#include "common/arithmetic.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/sys.h"
#include "lib/layers/cgroup/control_files.h"

static constexpr uint64_t MIB = 1 << 20;

static bool read_value(struct cgroup *cgroup, enum cgroup_file file, const char *key,
                       uint64_t *value, struct stockade_error *error)
{
    return check_status(cgroup_read_value(cgroup, file, key, value)) ||
           cgroup_set_file_error(cgroup, "read", file, error);
}

static bool read_cpu_time(struct cgroup *cgroup, uint64_t *cpu_time_us,
                          struct stockade_error *error)
{
    const char *key = cgroup->is_v2 ? "usage_usec" : nullptr;

    if (!read_value(cgroup, CGROUP_CPU_TIME, key, cpu_time_us, error))
        return false;
    *cpu_time_us /= cgroup->is_v2 ? 1 : NS_PER_US;
    return true;
}

static bool read_absolute_counters(struct cgroup *cgroup, struct cgroup_counters *counters,
                                   struct stockade_error *error)
{
    return read_cpu_time(cgroup, &counters->cpu_time_us, error) &&
           read_value(cgroup, CGROUP_MEMORY_EVENTS, "oom_kill", &counters->oom_kill_count, error) &&
           read_value(cgroup, CGROUP_PIDS_EVENTS, "max", &counters->denied_fork_count, error);
}

bool cgroup_reset_accounting(struct cgroup *cgroup, struct stockade_error *error)
{
    cgroup->previous_cache_bytes = cgroup->peak_with_cache_bytes = 0;
    return read_absolute_counters(cgroup, &cgroup->initial_counters, error);
}

bool cgroup_reset_cpu_time(struct cgroup *cgroup, struct stockade_error *error)
{
    return read_cpu_time(cgroup, &cgroup->initial_counters.cpu_time_us, error);
}

bool cgroup_read_counters(struct cgroup *cgroup, struct cgroup_counters *counters,
                          struct stockade_error *error)
{
    const struct cgroup_counters *initial = &cgroup->initial_counters;
    struct cgroup_counters current = {};

    if (!read_absolute_counters(cgroup, &current, error))
        return false;
    *counters = (struct cgroup_counters){
        .cpu_time_us = saturating_subtract(current.cpu_time_us, initial->cpu_time_us),
        .oom_kill_count = saturating_subtract(current.oom_kill_count, initial->oom_kill_count),
        .denied_fork_count =
            saturating_subtract(current.denied_fork_count, initial->denied_fork_count),
    };
    return true;
}

/* memory.stat counts tmpfs files as cache, but the kernel cannot reclaim them. */
static long read_reclaimable_cache(struct cgroup *cgroup, uint64_t *cache_bytes)
{
    char text[4096];
    uint64_t shmem_bytes = 0;

    TRY(cgroup_read_file(cgroup, CGROUP_MEMORY_STAT, text, sizeof text));
    TRY(cgroup_parse_value(text, cgroup->is_v2 ? "file" : "cache", cache_bytes));
    TRY(cgroup_parse_value(text, "shmem", &shmem_bytes));
    *cache_bytes = saturating_subtract(*cache_bytes, shmem_bytes);
    return 0;
}

static bool is_at_limit(const struct cgroup *cgroup, uint64_t charged_bytes)
{
    return saturating_add(charged_bytes, MIB) >= cgroup->memory_limit_bytes;
}

bool cgroup_has_reached_memory_limit(const struct cgroup *cgroup)
{
    return is_at_limit(cgroup, cgroup->peak_with_cache_bytes);
}

bool cgroup_sample_memory(struct cgroup *cgroup, uint64_t *memory_bytes,
                          struct stockade_error *error)
{
    uint64_t peak_bytes = 0;
    uint64_t cache_bytes = 0;
    uint64_t current_bytes = 0;

    if (!read_value(cgroup, CGROUP_MEMORY_PEAK, nullptr, &peak_bytes, error))
        return false;
    /* A peak that cannot be reset and has not risen belongs to an earlier interval. */
    if (!cgroup->can_reset_peak && peak_bytes <= cgroup->peak_with_cache_bytes &&
        !read_value(cgroup, CGROUP_MEMORY_CURRENT, nullptr, &peak_bytes, error))
        return false;
    cgroup->peak_with_cache_bytes = max_u64(cgroup->peak_with_cache_bytes, peak_bytes);
    *memory_bytes = peak_bytes;
    if (peak_bytes <= MIB)
        return true;

    if (cgroup->can_reset_peak && !check_status(cgroup_write_file(cgroup, CGROUP_MEMORY_PEAK, "0")))
        return cgroup_set_file_error(cgroup, "reset", CGROUP_MEMORY_PEAK, error);
    if (!check_status(read_reclaimable_cache(cgroup, &cache_bytes)))
        return cgroup_set_file_error(cgroup, "read", CGROUP_MEMORY_STAT, error);
    /* If the cache shrank because a file was deleted, the peak included the previous, larger cache.
     * At the limit, it was more likely reclaimed to make room for the program before the peak,
     * unless the group is now far below the limit. */
    if (cache_bytes < cgroup->previous_cache_bytes &&
        !read_value(cgroup, CGROUP_MEMORY_CURRENT, nullptr, &current_bytes, error))
        return false;
    bool was_reclaimed = is_at_limit(cgroup, peak_bytes) &&
                         (is_at_limit(cgroup, current_bytes) || cache_bytes > MIB);
    uint64_t cache_at_peak_bytes =
        was_reclaimed ? cache_bytes : max_u64(cache_bytes, cgroup->previous_cache_bytes);
    *memory_bytes = saturating_subtract(peak_bytes, cache_at_peak_bytes);
    cgroup->previous_cache_bytes = cache_bytes;
    return true;
}
