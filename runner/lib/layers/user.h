/* Selects the program's uid and gid. child/layers/user.c switches to them. */
#pragma once

#include "lib/child/config.h"

/* Fills in config->identity, except user_namespace_fd. slot_uid is the host uid reserved for this
 * run, which applies only with root and the user layer. A requested id of 0 selects the host id. */
void user_select_identity(struct sandbox_config *config, uint32_t slot_uid, uint32_t requested_uid,
                          uint32_t requested_gid);

/* Whether the program runs under slot_uid instead of the caller's uid. */
static inline bool user_has_own_host_uid(const struct sandbox_config *config)
{
    return config_has_layer(config, STOCKADE_LAYER_USER) && !config->host.is_rootless;
}
