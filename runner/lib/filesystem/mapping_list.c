#include "lib/filesystem/mapping_list.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/error.h"
#include "common/path.h"
#include "common/sys.h"
#include "profile/discovery/trust.h"

void mapping_free(struct path_mapping *mapping)
{
    free(mapping->sandbox_path);
    free(mapping->host_path);
    free(mapping->link_target);
    sys_close(&mapping->path_fd);
    sys_close(&mapping->mount_fd);
}

void mappings_free(struct mapping_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        mapping_free(&list->items[i]);
    free(list->items);
    *list = (struct mapping_list){};
}

struct path_mapping *mappings_find_next_writable(const struct mapping_list *list,
                                                 const struct path_mapping *previous)
{
    for (size_t i = previous ? (size_t)(previous - list->items) + 1 : 0; i < list->count; i++)
        if (mapping_is_writable(&list->items[i]))
            return &list->items[i];
    return nullptr;
}

bool mapping_preserves_path(const struct path_mapping *mapping)
{
    return mapping->host_path && strcmp(mapping->host_path, mapping->sandbox_path) == 0;
}

bool set_mapping_error(struct stockade_error *error, const char *path)
{
    return error_set_errno(error, "cannot expose %s to the program", path);
}

/* Copies the three strings, and takes ownership of mapping.path_fd. */
static bool insert_mapping(struct mapping_list *list, struct path_mapping mapping,
                           const char *sandbox_path, const char *host_path, const char *link_target)
{
    struct path_mapping *items = reallocarray(list->items, list->count + 1, sizeof mapping);

    if (items)
        list->items = items;
    mapping.mount_fd = -1;
    mapping.sandbox_path = strdup(sandbox_path);
    mapping.host_path = host_path ? strdup(host_path) : nullptr;
    mapping.link_target = link_target ? strdup(link_target) : nullptr;
    if (!items || !mapping.sandbox_path || (host_path && !mapping.host_path) ||
        (link_target && !mapping.link_target) || list->count == MAX_MAPPINGS) {
        mapping_free(&mapping);
        return fail_with_errno(list->count == MAX_MAPPINGS ? E2BIG : ENOMEM);
    }

    size_t index = list->count++;
    for (; index > 0 && strlen(items[index - 1].sandbox_path) > strlen(sandbox_path); index--)
        items[index] = items[index - 1];
    items[index] = mapping;
    return true;
}

bool mappings_add_link(const char *sandbox_path, const char *target, void *list)
{
    return insert_mapping(list, (struct path_mapping){.path_fd = -1}, sandbox_path, nullptr,
                          target);
}

bool mappings_add_empty_directory(struct mapping_list *list, const char *sandbox_path)
{
    const struct path_mapping mapping = {
        .access = PATH_ACCESS_EXECUTE, .is_explicit = true, .path_fd = -1};

    return insert_mapping(list, mapping, sandbox_path, nullptr, nullptr);
}

bool mappings_add_open_file(struct mapping_list *list, const char *sandbox_path,
                            const char *host_path, struct path_mapping attributes)
{
    struct stat metadata = {};

    if (fstat(attributes.path_fd, &metadata) < 0) {
        sys_close(&attributes.path_fd);
        return false;
    }
    attributes.is_directory = S_ISDIR(metadata.st_mode);
    attributes.device = metadata.st_dev;
    attributes.mode = metadata.st_mode;
    attributes.uid = metadata.st_uid;
    attributes.gid = metadata.st_gid;
    return insert_mapping(list, attributes, sandbox_path, host_path, nullptr);
}

/* Unless expected_path is nullptr, fails with EACCES if links lead to any other path. */
static bool resolve_and_add_path(struct mapping_list *list, const char *path,
                                 const char *expected_path, struct path_mapping attributes)
{
    char resolved_path[PATH_MAX];
    long status =
        path_is_normalized(path) ? sys_open(AT_FDCWD, path, O_PATH, RESOLVE_NO_SYMLINKS) : -ELOOP;

    if (status == -ELOOP) {
        if (!path_resolve(path, resolved_path, nullptr, mappings_add_link, list))
            return false;
        path = resolved_path;
        status = expected_path && strcmp(path, expected_path) != 0
                     ? -EACCES
                     : sys_open(AT_FDCWD, path, O_PATH, RESOLVE_NO_SYMLINKS);
    }
    return check_status(sys_store_fd(&attributes.path_fd, status)) &&
           mappings_add_open_file(list, path, path, attributes);
}

bool mappings_add_path(struct mapping_list *list, const char *path, struct path_mapping attributes)
{
    return resolve_and_add_path(list, path, nullptr, attributes);
}

static bool ignore_missing_path(const char *path, struct stockade_error *error)
{
    return errno == ENOENT || errno == ENOTDIR || errno == EACCES || set_mapping_error(error, path);
}

bool mappings_add_optional_path(struct mapping_list *list, const char *path,
                                struct path_mapping attributes, struct stockade_error *error)
{
    return mappings_add_path(list, path, attributes) || ignore_missing_path(path, error);
}

bool mappings_add_untrusted_paths(struct mapping_list *list, const char *const *paths,
                                  struct stockade_error *error)
{
    [[gnu::cleanup(trust_free)]] struct trust trust = {};
    char resolved_path[PATH_MAX];

    if (paths && *paths)
        trust_init(&trust, nullptr);
    for (; paths && *paths; paths++) {
        enum trust_level level = trust_resolve_path(&trust, *paths, resolved_path);
        const struct path_mapping attributes = {.access = PATH_ACCESS_EXECUTE,
                                                .is_explicit = level == TRUST_CONTENT};

        if (level > TRUST_NONE && !resolve_and_add_path(list, *paths, resolved_path, attributes) &&
            !ignore_missing_path(*paths, error))
            return false;
    }
    return true;
}

bool mappings_add_runtime(struct mapping_list *list, const struct runtime_paths *paths,
                          struct stockade_error *error)
{
    const struct path_mapping attributes = {.access = PATH_ACCESS_EXECUTE, .is_explicit = true};

    for (size_t i = 0; i < paths->trusted.count; i++)
        if (!mappings_add_optional_path(list, paths->trusted.items[i], attributes, error))
            return false;
    return mappings_add_untrusted_paths(list, (const char *const *)paths->untrusted.items, error);
}
