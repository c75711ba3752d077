/* The names that users see for layers, limits and verdicts. */
#include "common/macros.h"
#include "stockade.h"

static const char *get_bit_name(unsigned bit, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (bit == 1U << i)
            return names[i];
    return nullptr;
}

const char *stockade_layer_name(unsigned layer)
{
    static const char *const names[] = {"seccomp", "landlock", "mount",  "network", "pid",
                                        "ipc",     "user",     "cgroup", "rlimit"};
    return get_bit_name(layer, names, ARRAY_SIZE(names));
}

const char *stockade_limit_name(unsigned limit)
{
    static const char *const names[] = {"cpu-time", "wall-time", "memory",
                                        "output",   "processes", "scratch"};
    return get_bit_name(limit, names, ARRAY_SIZE(names));
}

const char *stockade_verdict_name(enum stockade_verdict verdict)
{
    static const char *const names[] = {
        [STOCKADE_CANCELLED] = "cancelled",
        [STOCKADE_SANDBOX_ERROR] = "sandbox-error",
        [STOCKADE_FORBIDDEN_SYSCALL] = "forbidden-syscall",
        [STOCKADE_MEMORY_LIMIT] = "memory-limit",
        [STOCKADE_OUTPUT_LIMIT] = "output-limit",
        [STOCKADE_CPU_TIME_LIMIT] = "cpu-time-limit",
        [STOCKADE_WALL_TIME_LIMIT] = "wall-time-limit",
        [STOCKADE_RUNTIME_ERROR] = "runtime-error",
        [STOCKADE_OK] = "ok",
    };
    return (size_t)verdict < ARRAY_SIZE(names) ? names[verdict] : nullptr;
}
