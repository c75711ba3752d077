/* The supervisor's control over a sandbox's init process. */
#pragma once

#include "lib/sandbox/sandbox.h"

/* Starts init, which then runs the steps of child/setup.c as their stages become ready. */
[[nodiscard]] bool init_spawn(struct sandbox *sandbox, struct stockade_error *error);

[[nodiscard]] bool init_wait_for_first_stage(struct sandbox *sandbox, struct stockade_error *error);

/* Asks init to kill every other process of the sandbox and to exit. */
void init_request_stop(struct sandbox *sandbox);

void init_kill(const struct sandbox *sandbox);

/* Returns when no process of the sandbox is left. It stops the sandbox if necessary. */
void init_reap(struct sandbox *sandbox);

/* Describes why the children ended before the program did, and returns false. */
bool init_report_failure(const struct sandbox *sandbox, struct stockade_error *error);
