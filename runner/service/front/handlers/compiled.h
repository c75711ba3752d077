/* POST /kernel/compiled. The broker compiles, caches and runs the program; this module validates
 * the request and builds the response. */
#pragma once

#include "service/front/http.h"

request_handler handle_compiled;
