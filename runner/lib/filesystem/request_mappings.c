#include "lib/filesystem/request_mappings.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/error.h"
#include "common/path.h"
#include "common/sys.h"
#include "lib/filesystem/mapping_list.h"

/* With path->inside, the links on the way to the host path need no mappings. The path is therefore
 * opened once, and its resolved name is read from the descriptor. */
static bool add_relocated_path(struct mapping_list *list, const struct stockade_path *path,
                               struct path_mapping attributes)
{
    char proc_path[32];
    char host_path[PATH_MAX];

    if (!path->path)
        return mappings_add_empty_directory(list, path->inside);
    if ((attributes.path_fd = open(path->path, O_PATH | O_CLOEXEC)) < 0)
        return false;
    (void)snprintf(proc_path, sizeof proc_path, "/proc/self/fd/%d", attributes.path_fd);
    ssize_t length = readlink(proc_path, host_path, sizeof host_path - 1);
    if (length < 0) {
        sys_close(&attributes.path_fd);
        return false;
    }
    host_path[length] = '\0';
    return mappings_add_open_file(list, path->inside, host_path, attributes);
}

bool map_request_path(struct sandbox *sandbox, const struct stockade_path *path,
                      struct stockade_error *error)
{
    struct mapping_list *list = &sandbox->shared.request_mappings;
    struct path_mapping attributes = {.access = PATH_ACCESS_EXECUTE, .is_explicit = true};
    const char *name = path->path ? path->path : path->inside;
    char absolute_path[PATH_MAX];

    if (!name)
        return error_set(error, "a path of the request has neither path nor inside set");
    if (path->inside && !path_is_normalized(path->inside))
        return error_set(error, "cannot expose %s at %s, which is not a normalized absolute path",
                         name, path->inside);
    if (path->inside && !sandbox_has_layer(sandbox, STOCKADE_LAYER_MOUNT))
        return error_set(error, "cannot expose %s at %s without the mount layer", name,
                         path->inside);
    if (path->writable)
        attributes.access = path->allow_links ? PATH_ACCESS_WRITE_SPECIAL : PATH_ACCESS_WRITE;
    if (path->inside ? add_relocated_path(list, path, attributes)
                     : path_make_absolute(name, absolute_path) &&
                           mappings_add_path(list, absolute_path, attributes))
        return true;
    if (errno == EBUSY)
        return error_set(error,
                         "cannot expose the whole of / to the program; name directories in it");
    if (errno == E2BIG)
        return error_set(error, "cannot expose %s: the request has more than %zu paths and links",
                         name, MAX_MAPPINGS);
    return set_mapping_error(error, name);
}

bool map_program_file(struct sandbox *sandbox, const char *path, struct stockade_error *error)
{
    const struct path_mapping attributes = {
        .access = PATH_ACCESS_EXECUTE, .is_explicit = true, .is_program = true};

    return mappings_add_path(&sandbox->shared.request_mappings, path, attributes) ||
           set_mapping_error(error, path);
}

/* path may be nullptr. */
static bool reject_links_in_path(const struct sandbox *sandbox, const char *path,
                                 struct stockade_error *error)
{
    [[gnu::cleanup(mappings_free)]] struct mapping_list links = {};
    char absolute_path[PATH_MAX];
    char resolved_path[PATH_MAX];
    bool is_safe = true;

    if (!path || !path_make_absolute(path, absolute_path))
        return true;
    /* A path that does not resolve either fails when it is opened, or is yet to be created. */
    if (!path_resolve(absolute_path, resolved_path, nullptr, mappings_add_link, &links) &&
        errno == ENOMEM)
        is_safe = error_set_errno(error, "cannot resolve %s", path);
    FOR_EACH_WRITABLE_MAPPING (mapping, &sandbox->shared.request_mappings)
        for (size_t i = 0; i < links.count; i++)
            if (path_is_within(links.items[i].sandbox_path, mapping->host_path))
                is_safe = error_set(error, "cannot use %s: the link %s is in a writable path", path,
                                    links.items[i].sandbox_path);
    return is_safe;
}

bool reject_writable_links(const struct sandbox *sandbox, const struct stockade_request *request,
                           struct stockade_error *error)
{
    bool is_safe = true;

    if (sandbox->spec.guard == GUARD_NONE)
        return true;
    for (size_t i = 0; is_safe && i < STANDARD_STREAM_COUNT; i++)
        is_safe = reject_links_in_path(sandbox, request->streams[i].path, error);
    for (size_t i = 0; is_safe && i < request->copy_in_count; i++)
        is_safe = reject_links_in_path(sandbox, request->copy_in[i].path, error);
    for (size_t i = 0; is_safe && i < request->copy_out_count; i++)
        is_safe = reject_links_in_path(sandbox, request->copy_out[i].path, error);
    return is_safe;
}
