/* The socket through which one interpreter uses the memory bridge without the shared secret.
 * guest/guest.h defines its protocol. The front sends descriptors on it, and never receives one. */
#pragma once

#include "service/front/state.h"

/* Sets *workload_fd to the interpreter's end of the socket, or to -1 on failure. */
[[nodiscard]] struct bridge_listener *bridge_listener_open(struct front *front, int *workload_fd);

/* listener is freed when its last connection has closed. */
void bridge_listener_close(struct bridge_listener *listener);
