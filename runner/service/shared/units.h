/* The units of the HTTP protocol and of the settings: mebibytes and milliseconds. */
#pragma once

#include "common/clock.h"

static constexpr size_t KIB = 1024;
static constexpr size_t MIB = 1024 * KIB;
static constexpr uint64_t US_PER_MS = NS_PER_MS / NS_PER_US;

static inline int64_t get_monotonic_ms(void)
{
    return (int64_t)(get_monotonic_ns() / NS_PER_MS);
}

static inline int64_t get_epoch_ms(void)
{
    return (int64_t)(get_clock_ns(CLOCK_REALTIME) / NS_PER_MS);
}
