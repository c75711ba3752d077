/* The broker's thread pool. Each worker receives a request from the front, validates it, and runs
 * the job with its own stockade_runner. */
#pragma once

#include "service/broker/state.h"
#include "service/shared/broker_protocol.h"

/* Starts one worker for each channel. The pool then grows so that each channel has an idle one. */
[[nodiscard]] bool workers_start(struct broker *broker, const int channel_fds[CHANNEL_COUNT],
                                 struct stockade_error *error);

/* Workers exit after the front has closed the channels. */
void workers_wait_for_exit(void);
