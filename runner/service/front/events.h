/* Wrappers for libevent's events. */
#pragma once

#include <event2/event.h>
#include <stdint.h>

static constexpr int64_t NO_TIMEOUT = -1;

/* Makes event pending, or replaces its timeout if it is pending already. */
void schedule_event(struct event *event, int64_t timeout_ms);

/* Frees *event unless it is nullptr, and sets it to nullptr. */
void free_event(struct event **event);

/* Defines name as a libevent callback that ignores its descriptor and flags. The block after the
 * macro is the body, in which parameter is the callback's context as a pointer to type. */
#define EVENT_CALLBACK(name, type, parameter)                                                      \
    static void name##_body(type *parameter); /* NOLINT(bugprone-macro-parentheses) */             \
    static void name(evutil_socket_t, short, void *context)                                        \
    {                                                                                              \
        name##_body(context);                                                                      \
    }                                                                                              \
    static void name##_body(type *parameter) /* NOLINT(bugprone-macro-parentheses) */
