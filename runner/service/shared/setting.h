/* Reads one of the service's environment variables. */
#pragma once

#include <stdlib.h>

/* Returns nullptr if the variable is unset or empty. The library uses secure_getenv, but the
 * service must keep its settings when it starts with file capabilities or a security module's
 * transition. */
static inline const char *get_setting(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : nullptr;
}
