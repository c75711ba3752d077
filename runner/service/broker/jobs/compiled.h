/* JOB_COMPILED: compiles a C program in one sandbox, unless it is in the cache, and runs it in a
 * second sandbox. */
#pragma once

#include "service/broker/job_context.h"

void run_compiled_job(struct job_context *job);
