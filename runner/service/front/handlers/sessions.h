/* The /sessions routes, which newer clients use. A session wraps one lease and hides its id. */
#pragma once

#include "service/front/http.h"

[[nodiscard]] struct record_table *create_session_table(struct front *front);

request_handler handle_session_create, handle_session_get, handle_session_execute,
    handle_session_snapshot, handle_session_reset, handle_session_release;
