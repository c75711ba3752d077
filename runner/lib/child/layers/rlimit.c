#include "lib/child/layers/rlimit.h"

#include "common/arithmetic.h"
#include "common/macros.h"

struct resource_limit {
    const char *name;
    int resource;
    uint64_t value;
};

/* The caller's hard limit may be below limit->value and impossible to raise. That is an error only
 * if the lower value would decide a verdict instead of the requested one, or allow a core dump. */
static bool can_use_lower_value(const struct sandbox_config *config,
                                const struct resource_limit *limit)
{
    if (limit->resource == RLIMIT_CORE)
        return !config->host.dumps_to_pipe;
    return limit->value == RLIM_INFINITY ||
           (limit->resource != RLIMIT_STACK && limit->resource != RLIMIT_FSIZE &&
            limit->resource != RLIMIT_CPU);
}

static long apply_limit(const struct sandbox_config *config, pid_t pid,
                        const struct resource_limit *limit)
{
    struct rlimit value = {limit->value, limit->value};
    long status = SYS(prlimit64, pid, limit->resource, &value, nullptr);

    if (status >= 0 || !can_use_lower_value(config, limit))
        return status;
    TRY(SYS(prlimit64, 0, limit->resource, nullptr, &value));
    if (value.rlim_max >= limit->value)
        return status;
    value.rlim_cur = value.rlim_max;
    return SYS(prlimit64, pid, limit->resource, &value, nullptr);
}

/* RLIMIT_NPROC counts per uid. Without the user layer, that includes unrelated processes. */
static uint64_t get_process_limit(const struct sandbox_config *config)
{
    if (!config_has_layer(config, STOCKADE_LAYER_USER))
        return RLIM_INFINITY;

    /* In rootless mode, init has the program's uid. */
    uint64_t count = saturating_add(config->launch.limits.processes, config->host.is_rootless);
    /* pids.max must be reached first, because only the cgroup records a denied fork. RLIMIT_NPROC
     * also counts each fork in progress, and every thread may have one. */
    return config_has_layer(config, STOCKADE_LAYER_CGROUP) ? saturating_multiply(count, 2) : count;
}

long rlimit_apply_all(const struct sandbox_config *config, struct shared_state *shared)
{
    const struct stockade_limits *requested = &config->launch.limits;
    const struct resource_limit limits[] = {
        /* The supervisor enforces the exact limit; this one applies if it cannot. */
        {"CPU time", RLIMIT_CPU,
         requested->cpu_time_us == STOCKADE_UNLIMITED ? RLIM_INFINITY
                                                      : requested->cpu_time_us / 1'000'000 + 2},
        /* One extra byte distinguishes a truncated file from one of exactly the allowed size. */
        {"file size", RLIMIT_FSIZE, saturating_add(requested->output_bytes, 1)},
        {"stack size", RLIMIT_STACK, requested->stack_bytes},
        {"processes", RLIMIT_NPROC, get_process_limit(config)},
        /* If core_pattern is a pipe, the kernel ignores 0. Exactly 1 aborts such a dump, and is too
         * small for a dump to a file. The seccomp filter prevents the program from lowering it. */
        {"core dumps to 1 byte", RLIMIT_CORE, 1},
        {"locked memory", RLIMIT_MEMLOCK, (uint64_t)64 * 1024},
        {"message queues", RLIMIT_MSGQUEUE, 0},
        {"pending signals", RLIMIT_SIGPENDING, 1024},
        {"priority", RLIMIT_NICE, 0},
        {"real-time priority", RLIMIT_RTPRIO, 0},
        /* The memory limit applies to resident pages, not to reserved address space. */
        {"address space", RLIMIT_AS, RLIM_INFINITY},
        {"data size", RLIMIT_DATA, RLIM_INFINITY},
    };

    for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
        long status = apply_limit(config, shared->program_pid, &limits[i]);
        if (status < 0) {
            shared->failure.object = limits[i].name;
            return status;
        }
    }
    return 0;
}

long rlimit_apply_open_files(const struct sandbox_config *config, struct shared_state *)
{
    static const struct resource_limit limit = {"open files", RLIMIT_NOFILE, 1024};

    return apply_limit(config, 0, &limit);
}
