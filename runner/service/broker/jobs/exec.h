/* JOB_EXEC: runs one command in a workspace. */
#pragma once

#include "service/broker/job_context.h"

void run_exec_job(struct job_context *job);
