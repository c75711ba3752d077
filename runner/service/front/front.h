/* The start-up and shutdown of the unprivileged process, which serves HTTP and has the secrets. */
#pragma once

#include <sys/types.h>

#include "service/shared/broker_protocol.h"
#include "service/shared/config.h"
#include "service/shared/secrets.h"

/* Drops all privileges, then serves requests until SIGTERM or SIGINT and the drain that follows. */
[[nodiscard]] bool front_run(const struct config *config, const struct secrets *secrets,
                             int listener_fd, const int channel_fds[CHANNEL_COUNT],
                             pid_t broker_pid, struct stockade_error *error);
