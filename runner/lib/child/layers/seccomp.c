#include "lib/child/layers/seccomp.h"

#include <linux/seccomp.h>

long seccomp_load_filter(const struct sandbox_config *config, struct shared_state *shared)
{
    const struct sock_fprog *filter = &config->seccomp_filter;

    /* Without the layer, a filter may still protect writable host paths. */
    if (!config_has_layer(config, STOCKADE_LAYER_SECCOMP))
        return filter->len ? SYS(seccomp, SECCOMP_SET_MODE_FILTER, 0, filter) : 0;

    long listener_fd =
        SYS(seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, filter);
    if (listener_fd >= 0)
        shared->seccomp_listener_fd = (int)listener_fd;
    return listener_fd;
}
