/* The /exec routes: single commands, their retained results and their event streams. */
#pragma once

#include "service/front/http.h"

[[nodiscard]] struct exec_registry *create_exec_registry(struct front *front);

request_handler handle_exec_start, handle_exec_get, handle_exec_stream, handle_exec_cancel;
