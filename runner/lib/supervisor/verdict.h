/* Derives the result from the supervisor's measurements. The reason why the supervisor stopped a
 * program is not an input, so a program that ends just as a timer expires is treated like any
 * other. */
#pragma once

#include "lib/supervisor/run.h"

/* Returns bits of enum stockade_limit. */
unsigned find_exceeded_limits(const struct run *run, uint64_t now_ns);

/* Fills in run->result. If is_sandbox_ok is false, run->result->error already has the cause. */
void determine_verdict(struct run *run, bool is_sandbox_ok);
