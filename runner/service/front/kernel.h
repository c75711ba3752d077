/* A kernel is the protocol's name for one lease's interpreter and its queue of calls. The
 * interpreter starts on the first call, and restarts on the first call after it has exited. */
#pragma once

#include <jansson.h>

#include "service/front/language.h"
#include "service/front/state.h"
#include "service/guest/guest.h"

/* result is a borrowed reference to the protocol's kernel result, without its "value" member.
 * raw_value is that member as valid JSON text, so that no number in it is rounded, or nullptr if
 * there is none. It is never nullptr for CALL_SNAPSHOT. */
typedef void call_callback(void *context, json_t *result, const char *raw_value);

[[nodiscard]] struct kernel *kernel_create(struct front *front, enum language language);

/* Calls run one at a time, in order. Each calls its callback exactly once, possibly before this
 * returns. For CALL_RESET and CALL_SNAPSHOT, code is nullptr and timeout_ms is ignored. Returns
 * false if the queue is full. */
[[nodiscard]] bool kernel_enqueue_call(struct kernel *kernel, enum call_kind kind,
                                       const json_t *code, uint32_t timeout_ms,
                                       call_callback *callback, void *context);

bool kernel_is_busy(const struct kernel *kernel);

/* Aborts every call and kills the interpreter. When that has exited, which may be before this
 * returns, calls on_destroyed and frees kernel. */
void kernel_destroy(struct kernel *kernel, void (*on_destroyed)(void *context), void *context);
