/* Time in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

static constexpr uint64_t NS_PER_US = 1'000;
static constexpr uint64_t NS_PER_MS = 1'000'000;
static constexpr uint64_t NS_PER_SECOND = 1'000'000'000;

static inline uint64_t timespec_to_ns(struct timespec value)
{
    return (uint64_t)value.tv_sec * NS_PER_SECOND + (uint64_t)value.tv_nsec;
}

static inline struct timespec ns_to_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

/* clock_id is CLOCK_MONOTONIC or CLOCK_REALTIME, for which clock_gettime cannot fail. */
static inline uint64_t get_clock_ns(clockid_t clock_id)
{
    struct timespec now = {};

    (void)clock_gettime(clock_id, &now);
    return timespec_to_ns(now);
}

static inline uint64_t get_monotonic_ns(void)
{
    return get_clock_ns(CLOCK_MONOTONIC);
}
