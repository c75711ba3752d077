/* The second stage of a sandbox: applies a request's limits, paths, program and streams. */
#pragma once

#include "lib/supervisor/run.h"

[[nodiscard]] bool request_validate(const struct stockade_request *request,
                                    struct stockade_error *error);

/* The parameters of a first stage that can serve request. */
struct sandbox_spec request_get_sandbox_spec(const struct stockade_request *request,
                                             const struct host *host);

bool request_is_cancelled(const struct stockade_request *request);

/* Completes the configuration of run->sandbox. On failure, sets run->result->error. */
[[nodiscard]] bool request_apply(struct run *run);
