/* JOB_PROBE and JOB_READINESS: fill in the probe member of the report. */
#pragma once

#include "service/broker/job_context.h"

/* Runs a test sandbox, unless an earlier one had all layers. */
void run_probe_job(struct job_context *job);
void run_readiness_job(struct job_context *job);
