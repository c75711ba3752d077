#include "lib/filesystem/grant.h"

#include <errno.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/path.h"
#include "lib/child/layers/landlock.h"
#include "lib/child/mount_api.h"
#include "lib/filesystem/mapping_list.h"
#include "lib/filesystem/tmpfs_copy.h"
#include "lib/layers/user.h"

/* The last of the first count mappings in list whose host directory or file contains path. */
static const struct path_mapping *find_containing_mapping(const struct mapping_list *list,
                                                          size_t count, const char *path)
{
    while (count-- > 0)
        if (list->items[count].host_path && path_is_within(path, list->items[count].sandbox_path))
            return &list->items[count];
    return nullptr;
}

/* Whether the caller shares a file whose mode denies access to other users. */
static bool needs_owner_access(const struct path_mapping *mapping)
{
    mode_t required = mapping->is_directory || mapping->is_program ? S_IROTH | S_IXOTH : S_IROTH;

    return mapping->is_explicit && (mapping->mode & required) != required;
}

/* Whether one of the first count mappings in list, or one of the profile, already exposes mapping.
 */
static bool is_redundant(const struct sandbox *sandbox, const struct mapping_list *list,
                         size_t count, const struct path_mapping *mapping)
{
    const struct mapping_list *profile_list = &sandbox->shared.profile_mappings;
    const struct path_mapping *parent = find_containing_mapping(list, count, mapping->sandbox_path);

    if (!parent && list != profile_list)
        parent = find_containing_mapping(profile_list, profile_list->count, mapping->sandbox_path);
    if (!parent || !mapping_preserves_path(parent))
        return false;
    if (mapping->link_target)
        return true;
    if (mapping->access != PATH_ACCESS_EXECUTE || !mapping_preserves_path(mapping))
        return false;
    return mapping_is_writable(parent) ? mapping->is_program : !needs_owner_access(mapping);
}

/* In an id-mapped mount, the owner's files appear as the program's, with no change on the host.
 * mapping->mount_fd stays -1 if the file system does not support that. */
static long clone_id_mapped_mount(struct sandbox *sandbox, struct path_mapping *mapping)
{
    const struct id_map owner_map = {mapping->uid, mapping->gid, sandbox->config.identity.host_uid};
    AUTO_CLOSE int id_map_fd = -1;

    TRY(sys_store_fd(&id_map_fd, slot_open_user_namespace(sandbox->slot, &owner_map)));
    long status =
        sys_store_fd(&mapping->mount_fd, mount_clone(mapping->path_fd, mapping->access, id_map_fd));
    /* EINVAL: the file system has no id-mapped mounts. EPERM: the mount is id-mapped already. */
    return status == -EINVAL || status == -EPERM ? 0 : status;
}

static long grant_mapping(struct sandbox *sandbox, struct path_mapping *mapping)
{
    const struct sandbox_config *config = &sandbox->config;
    bool is_writable = mapping_is_writable(mapping);
    bool lacks_owner_access =
        user_has_own_host_uid(config) && (is_writable || needs_owner_access(mapping));

    if (config_has_layer(config, STOCKADE_LAYER_MOUNT) && !config->host.is_rootless) {
        if (lacks_owner_access)
            TRY(clone_id_mapped_mount(sandbox, mapping));
        if (mapping->mount_fd >= 0)
            lacks_owner_access = false;
        else if (lacks_owner_access && !is_writable && S_ISREG(mapping->mode))
            TRY(tmpfs_copy_create(config->host.proc_fd, mapping));
        else
            TRY(sys_store_fd(&mapping->mount_fd,
                             mount_clone(mapping->path_fd, mapping->access, -1)));
    }
    TRY(landlock_allow_path(config, mapping->path_fd, mapping->is_directory, mapping->access));
    mapping->needs_chown = lacks_owner_access && is_writable;
    if (!is_writable)
        sys_close(&mapping->path_fd);
    return 0;
}

bool grant_mappings(struct sandbox *sandbox, struct mapping_list *list,
                    struct stockade_error *error)
{
    size_t kept_count = 0;

    for (size_t i = 0; i < list->count; i++) {
        if (is_redundant(sandbox, list, kept_count, &list->items[i]))
            mapping_free(&list->items[i]);
        else
            list->items[kept_count++] = list->items[i];
    }
    list->count = kept_count;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].host_path && !check_status(grant_mapping(sandbox, &list->items[i])))
            return set_mapping_error(error, list->items[i].host_path);
    return true;
}
