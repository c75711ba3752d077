/* Arithmetic on limits and counters. It saturates, so that STOCKADE_UNLIMITED stays unlimited. */
#pragma once

#include <stdckdint.h>
#include <stdint.h>

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
    uint64_t sum;
    return ckd_add(&sum, a, b) ? UINT64_MAX : sum;
}

static inline uint64_t saturating_subtract(uint64_t a, uint64_t b)
{
    uint64_t difference;
    return ckd_sub(&difference, a, b) ? 0 : difference;
}

static inline uint64_t saturating_multiply(uint64_t a, uint64_t b)
{
    uint64_t product;
    return ckd_mul(&product, a, b) ? UINT64_MAX : product;
}
