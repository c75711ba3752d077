/* Opens a request's standard streams, and decides which of them pass through a relay. */
#pragma once

#include "lib/sandbox/sandbox.h"
#include "lib/streams/relay.h"

struct streams {
    struct relay relays[STANDARD_STREAM_COUNT];
    struct relay *stderr_relay;       /* that of standard output if the two are merged */
    int program_fds[MAX_PROGRAM_FDS]; /* open until the launcher has its own descriptor table */
    int adopted_fds[STANDARD_STREAM_COUNT]; /* streams with close_fd that no relay owns */
};

/* From this call on, streams_close closes every descriptor that request passes with close_fd. */
void streams_init(struct streams *streams, const struct stockade_request *request);

[[nodiscard]] bool streams_open(struct streams *streams, struct sandbox *sandbox,
                                const struct stockade_request *request,
                                const struct stockade_profile *profile,
                                struct stockade_error *error);

/* Closes the supervisor's copies of the program's descriptors. */
void streams_close_program_fds(struct streams *streams);

/* index is 0, 1 or 2. */
[[nodiscard]] bool streams_transfer(struct streams *streams, size_t index,
                                    struct stockade_error *error);

void streams_close(struct streams *streams);
