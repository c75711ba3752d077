#include "lib/filesystem/visibility.h"

#include "common/macros.h"
#include "common/path.h"
#include "lib/filesystem/mapping_list.h"

/* mirrors_host selects the mappings that reproduce a host file or link under its own name, or else
 * all the others. */
static bool is_within_mapping(const struct sandbox *sandbox, const char *path, bool mirrors_host)
{
    const struct mapping_list *lists[] = {&sandbox->shared.profile_mappings,
                                          &sandbox->shared.request_mappings};

    for (size_t list_index = 0; list_index < ARRAY_SIZE(lists); list_index++)
        for (size_t i = 0; i < lists[list_index]->count; i++) {
            const struct path_mapping *mapping = &lists[list_index]->items[i];

            if ((mapping->link_target || mapping_preserves_path(mapping)) == mirrors_host &&
                path_is_within(path, mapping->sandbox_path))
                return true;
        }
    return false;
}

static bool is_link_visible(const char *link, const char *, void *sandbox)
{
    return !sandbox_has_layer(sandbox, STOCKADE_LAYER_MOUNT) ||
           is_within_mapping(sandbox, link, true);
}

bool is_host_path_visible(struct sandbox *sandbox, const char *path)
{
    char resolved_path[PATH_MAX];

    return path_resolve(path, resolved_path, nullptr, is_link_visible, sandbox) &&
           is_within_mapping(sandbox, resolved_path, true);
}

bool is_host_path_shadowed(const struct sandbox *sandbox, const char *path)
{
    return is_within_mapping(sandbox, path, false);
}
