/* The route table, and authentication with the shared secret. */
#pragma once

#include "service/front/http.h"

/* Finds the route, authenticates the request, parses its body and calls the route's handler. */
request_handler dispatch_request;
