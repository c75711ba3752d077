/* GET /health, /ready, /capabilities and /kernel/status. */
#pragma once

#include "service/front/http.h"

request_handler handle_health, handle_ready, handle_capabilities, handle_status;
