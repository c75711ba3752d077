/* JOB_PYTHON and JOB_BASH: run an interpreter's driver until the front cancels the job. The driver
 * communicates only through its two sockets: see guest/guest.h. */
#pragma once

#include "service/broker/job_context.h"

void run_python_job(struct job_context *job);
void run_bash_job(struct job_context *job);
