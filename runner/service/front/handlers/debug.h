/* The /kernel/debug routes: debug sessions, and the MI commands that implement each route. */
#pragma once

#include "service/front/http.h"

[[nodiscard]] struct debug_registry *create_debug_registry(void);

/* Includes the sessions that are starting or being destroyed. */
int count_debug_sessions(const struct debug_registry *registry);

request_handler handle_debug_attach, handle_debug_detach, handle_debug_list,
    handle_debug_breakpoint, handle_debug_continue, handle_debug_step, handle_debug_stack,
    handle_debug_variables, handle_debug_snapshot, handle_debug_evaluate;
