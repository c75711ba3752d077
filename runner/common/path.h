/* Operations on paths. A function that can fail returns false and sets errno. */
#pragma once

#include <limits.h>

#include "common/string_list.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

/* Formats a path. Returns false if it does not fit; errno is then unchanged. */
[[gnu::format(printf, 2, 3)]]
bool path_format(char path[PATH_MAX], const char *format, ...);

/* Removes repeated and trailing slashes, and every "." component except a leading one. */
void path_collapse(char *path);

/* Joins a relative path to the working directory, and collapses the result. */
[[nodiscard]] bool path_make_absolute(const char *path, char absolute[static PATH_MAX]);

/* Whether path is absolute and has no empty, "." or ".." component. */
bool path_is_normalized(const char *path);

/* Whether path equals directory or is below it. The comparison is lexical; directory may be "/". */
[[gnu::nonnull]] bool path_is_within(const char *path, const char *directory);
bool path_is_within_any(const char *path, const struct string_list *directories);

/* Called for each symbolic link that path_resolve follows. The path in link contains no other
 * symbolic link. Returning false aborts the resolution. */
typedef bool link_visitor(const char *link, const char *target, void *context);

/* Resolves an absolute path as the kernel would. Fails with EBUSY if the result is "/".
 * known_directories, which may be nullptr, lists paths that need no readlink call. */
[[nodiscard]] bool path_resolve(const char *path, char resolved[PATH_MAX],
                                const struct string_list *known_directories, link_visitor *visit,
                                void *context);
