/* The protocol between the front and an interpreter's driver (kernel.py or shell.c). The driver
 * runs inside the sandbox, so the front trusts nothing that it sends.
 *
 * Control socket: a call is one byte, an enum call_kind, that carries three descriptors: a file
 * with the code, and new pipes for stdout and stderr. The driver's reply is
 * "<enum reply_kind> <size>\n" followed by size bytes.
 *
 * Bridge socket: the front answers each datagram with the descriptor of a new connection. On that
 * connection the workload writes a JSON request, shuts down its side, and then reads
 * "<HTTP status>\n" followed by the response body.
 *
 * kernel.py duplicates these constants.
 */
#pragma once

#include <stddef.h>

/* The path of stockaded-shell inside the sandbox. A macro, so that it can be concatenated. */
#define GUEST_SHELL_HELPER "/stockaded/shell"

static constexpr int GUEST_CONTROL_FD = 3;
static constexpr int GUEST_BRIDGE_FD = 4;
static constexpr size_t MAX_DRIVER_REPLY_BYTES = 8 * 1024 * 1024;

/* The indices of a call's descriptors. */
enum { CALL_FD_CODE, CALL_FD_STDOUT, CALL_FD_STDERR, CALL_FD_COUNT };

enum call_kind {
    CALL_PROGRAM = 'p',
    CALL_EXPRESSION = 'e',
    CALL_RESET = 'r',
    CALL_SNAPSHOT = 's',
};

enum reply_kind {
    REPLY_VALUE = 'v',       /* JSON text, or empty if there is no value */
    REPLY_ERROR = 'e',       /* an error message */
    REPLY_EXIT_STATUS = 'x', /* bash's $? in decimal */
};
