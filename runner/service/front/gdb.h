/* One sandboxed gdb and the program that it debugs, controlled through gdb's machine interface
 * (MI). It serves one request at a time. */
#pragma once

#include <jansson.h>

#include "service/front/state.h"
#include "service/shared/broker_protocol.h"

static constexpr size_t GDB_MAX_COMMANDS = 4; /* in one request */

struct gdb_response {
    const char *failure;               /* gdb has exited or timed out; no other field is set */
    const char *command_error;         /* the message for the first command that gdb rejected */
    json_t *results[GDB_MAX_COMMANDS]; /* nullptr for a rejected command */
    json_t *stop_record;               /* the data of "*stopped", if the program was resumed */
    json_t *output; /* with stop_record: the output since the previous stop, or nullptr */
};

typedef void gdb_callback(void *context, const struct gdb_response *response);

struct gdb_state {
    bool is_busy, is_terminated;
    bool has_program_started, is_program_running, has_program_exited;
    long thread_id; /* of the thread that stopped last, or 0 */
};

/* Compiles code and starts gdb, and then calls callback as gdb_send_commands does. id is a UUID. */
[[nodiscard]] struct gdb *gdb_start(struct front *front, const char *id, const json_t *code,
                                    enum compiler compiler, gdb_callback *callback, void *context);

const struct gdb_state *gdb_get_state(const struct gdb *gdb);

/* gdb must be neither busy nor terminated. commands ends with nullptr. Calls callback when every
 * command has a result and, if one resumed the program, the program has stopped. */
void gdb_send_commands(struct gdb *gdb, const char *const *commands, gdb_callback *callback,
                       void *context);

/* Kills gdb and the program, which fails a pending request. When they have exited, which may be
 * before this returns, calls on_destroyed and frees gdb. */
void gdb_destroy(struct gdb *gdb, void (*on_destroyed)(void *context), void *context);
