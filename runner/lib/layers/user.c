#include "lib/layers/user.h"

#include <stdio.h>
#include <unistd.h>

static constexpr uint32_t NOBODY_ID = 65534;

/* Never returns 0, so that the program is not root in its user namespace. */
static uint32_t select_id(uint32_t requested_id, uint32_t host_id)
{
    if (requested_id)
        return requested_id;
    return host_id ? host_id : NOBODY_ID;
}

void user_select_identity(struct sandbox_config *config, uint32_t slot_uid, uint32_t requested_uid,
                          uint32_t requested_gid)
{
    struct identity *identity = &config->identity;
    bool has_own_host_uid = user_has_own_host_uid(config);

    identity->host_uid = has_own_host_uid ? slot_uid : geteuid();
    identity->host_gid = has_own_host_uid ? slot_uid : getegid();
    if (!config_has_layer(config, STOCKADE_LAYER_USER))
        return;
    identity->uid = select_id(requested_uid, identity->host_uid);
    identity->gid = select_id(requested_gid, identity->host_gid);
    if (has_own_host_uid)
        return;
    (void)snprintf(identity->uid_map, sizeof identity->uid_map, "%u %u 1", identity->uid,
                   identity->host_uid);
    (void)snprintf(identity->gid_map, sizeof identity->gid_map, "%u %u 1", identity->gid,
                   identity->host_gid);
}
