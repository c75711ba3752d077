/* The supervisor's state for one run. request.c prepares it, event_loop.c updates it while the
 * program runs, and verdict.c turns it into the result. */
#pragma once

#include "lib/filesystem/copies.h"
#include "lib/filesystem/disk_usage.h"
#include "lib/sandbox/sandbox.h"
#include "lib/streams/streams.h"
#include "lib/supervisor/notifications.h"
#include "lib/supervisor/usage.h"

struct run {
    const struct stockade_request *request;
    const struct stockade_profile *profile;
    struct sandbox *sandbox;
    struct stockade_result *result;

    struct streams streams;
    struct copies copies;
    struct disk_usage disk_usage;
    struct notifications notifications;
    struct usage usage;

    bool has_started;
    bool is_cancelled;
    bool is_stopped;             /* the supervisor has asked init to kill the program */
    bool has_undelivered_output; /* the reader had not accepted it by the wall time limit */

    /* Called once, as soon as the program has started. */
    void (*on_start)(const struct run *run, void *context);
    void *on_start_context;
};
