#include "service/front/events.h"

#include <stdlib.h>

void schedule_event(struct event *event, int64_t timeout_ms)
{
    struct timeval timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000};

    if (event_add(event, timeout_ms < 0 ? nullptr : &timeout) < 0)
        abort();
}

void free_event(struct event **event)
{
    if (*event)
        event_free(*event);
    *event = nullptr;
}
