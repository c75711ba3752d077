#include "lib/layers/landlock.h"

#include <linux/landlock.h>

#include "lib/child/layers/landlock.h"
#include "lib/layers/remedy.h"

/* Definitions that are newer than the oldest supported kernel headers. */
static constexpr uint64_t NET_BIND_AND_CONNECT_TCP = 0b11;
static constexpr uint64_t NET_BIND_AND_SEND_UDP = 0b1100;
static constexpr uint64_t SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11;

struct ruleset_attributes {
    uint64_t file_rights, network_rights, scopes;
};

static struct ruleset_attributes get_supported_attributes(long abi)
{
    return (struct ruleset_attributes){
        .file_rights = (LANDLOCK_ACCESS_FS_REFER - 1) | (abi >= 2 ? LANDLOCK_ACCESS_FS_REFER : 0) |
                       (abi >= 3 ? LANDLOCK_RIGHT_TRUNCATE : 0) |
                       (abi >= 5 ? LANDLOCK_RIGHT_IOCTL_DEV : 0) |
                       (abi >= 9 ? LANDLOCK_RIGHT_RESOLVE_UNIX : 0),
        .network_rights =
            (abi >= 4 ? NET_BIND_AND_CONNECT_TCP : 0) | (abi >= 10 ? NET_BIND_AND_SEND_UDP : 0),
        .scopes = abi >= 6 ? SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS : 0,
    };
}

bool landlock_open_ruleset(struct landlock_ruleset *ruleset, long *abi_version,
                           struct stockade_error *error)
{
    if (*abi_version <= 0)
        *abi_version = SYS(landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (*abi_version == 0)
        return error_set(error, "Landlock reports ABI version 0") ||
               append_layer_remedy(error, STOCKADE_LAYER_LANDLOCK);

    const struct ruleset_attributes attributes = get_supported_attributes(*abi_version);
    ruleset->handled_rights = attributes.file_rights;
    return (check_status(*abi_version) &&
            check_status(sys_store_fd(
                &ruleset->fd, SYS(landlock_create_ruleset, &attributes, sizeof attributes, 0)))) ||
           error_set_errno(error, "cannot create a Landlock ruleset") ||
           append_layer_remedy(error, STOCKADE_LAYER_LANDLOCK);
}
