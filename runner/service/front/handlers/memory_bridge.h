/* POST /kernel/memory-bridge. */
#pragma once

#include "service/front/http.h"

request_handler handle_memory_bridge;
