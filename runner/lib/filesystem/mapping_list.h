/* Builds a list of path mappings. A function without an error parameter sets errno on failure. The
 * attributes parameter supplies the access and the flags of a new mapping. */
#pragma once

#include "lib/child/path_mapping.h"
#include "profile/discovery/runtime.h"

/* Adding to a full list fails with E2BIG. */
static constexpr size_t MAX_MAPPINGS = 512;

/* Maps an absolute host path under its own name, together with each symbolic link that leads to it.
 * Fails with EBUSY if it resolves to "/". */
[[nodiscard]] bool mappings_add_path(struct mapping_list *list, const char *path,
                                     struct path_mapping attributes);

/* Like mappings_add_path, but skips a path that is missing or inaccessible. */
[[nodiscard]] bool mappings_add_optional_path(struct mapping_list *list, const char *path,
                                              struct path_mapping attributes,
                                              struct stockade_error *error);

/* Maps the file at attributes.path_fd, and takes ownership of that descriptor. */
[[nodiscard]] bool mappings_add_open_file(struct mapping_list *list, const char *sandbox_path,
                                          const char *host_path, struct path_mapping attributes);

/* list is a struct mapping_list; the signature is that of link_visitor in common/path.h. */
[[nodiscard]] bool mappings_add_link(const char *sandbox_path, const char *target, void *list);

[[nodiscard]] bool mappings_add_empty_directory(struct mapping_list *list,
                                                const char *sandbox_path);

/* For paths that another user may control, and may have replaced by a link since they were listed.
 * Only those that pass discovery/trust.h are mapped. paths ends with nullptr, or is nullptr. */
[[nodiscard]] bool mappings_add_untrusted_paths(struct mapping_list *list, const char *const *paths,
                                                struct stockade_error *error);

[[nodiscard]] bool mappings_add_runtime(struct mapping_list *list,
                                        const struct runtime_paths *paths,
                                        struct stockade_error *error);

/* The first writable mapping after previous, which may be nullptr; nullptr at the end. */
struct path_mapping *mappings_find_next_writable(const struct mapping_list *list,
                                                 const struct path_mapping *previous);

/* NOLINTBEGIN(bugprone-macro-parentheses): name is declared */
#define FOR_EACH_WRITABLE_MAPPING(name, list)                                                      \
    for (struct path_mapping *name = nullptr; (name = mappings_find_next_writable(list, name));)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether mapping exposes a host file under the name that it has on the host. */
bool mapping_preserves_path(const struct path_mapping *mapping);

/* Reports errno as the reason why path cannot be mapped, and returns false. */
bool set_mapping_error(struct stockade_error *error, const char *path);

void mapping_free(struct path_mapping *mapping);
void mappings_free(struct mapping_list *list);
