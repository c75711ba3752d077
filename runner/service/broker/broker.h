/* The start-up of the privileged process. workers.h then serves the front's requests. */
#pragma once

#include "service/broker/state.h"

/* Validates config, removes the files that a killed instance left, and runs a test sandbox. Leaves
 * no descriptor open, because the front is forked next. */
[[nodiscard]] bool broker_init(struct broker *broker, const struct config *config,
                               struct stockade_error *error);
