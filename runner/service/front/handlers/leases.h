/* The /kernel routes for interpreters. A valid grant acquires a lease, whose id is then the only
 * credential. */
#pragma once

#include "service/front/http.h"

request_handler handle_lease_acquire, handle_lease_execute, handle_lease_reset,
    handle_lease_snapshot, handle_lease_cancel, handle_lease_release;
