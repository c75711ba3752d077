/* JOB_DEBUG: compiles a C program and runs gdb on it, both in one sandbox. */
#pragma once

#include "service/broker/job_context.h"

void run_debug_job(struct job_context *job);
