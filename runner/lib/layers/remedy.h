/* The remedy for a layer that cannot be set up. */
#pragma once

#include "common/error.h"

/* Appends the remedy to the current message and returns false. */
static inline bool append_layer_remedy(struct stockade_error *error, unsigned layer)
{
    return error_append_remedy(error,
                               "the %s layer needs this; run \"stockade doctor\" for the remedy",
                               stockade_layer_name(layer));
}
