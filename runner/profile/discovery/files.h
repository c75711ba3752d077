/* File lookups for discovery. A missing or unreadable file is not an error here: the function
 * returns false. */
#pragma once

#include "common/path.h"
#include "common/string_list.h"

/* If path has the form PREFIX/directory_name/NAME, stores PREFIX. */
[[nodiscard]] bool file_get_prefix(char prefix[PATH_MAX], const char *path,
                                   const char *directory_name);

/* Appends the paths that match directory/pattern. Only pattern may contain wildcards. */
void file_find_all(struct string_list *paths, const char *directory, const char *pattern);

/* Stores the match of directory/pattern that has the highest version number. */
[[nodiscard]] bool file_find_latest(char path[PATH_MAX], const char *directory,
                                    const char *pattern);

/* Whether path resolves to a regular file with any execute bit set. */
bool file_is_executable(const char *path);

/* Reads up to PATH_MAX - 1 bytes of a regular file as a string. */
[[nodiscard]] bool file_read_head(char text[PATH_MAX], const char *path);

/* Like file_read_head, but returns false unless the file starts with "#!". */
[[nodiscard]] bool file_read_script(char text[PATH_MAX], const char *path);

/* Stores the value from the first line of the form: key = value, or key = "value" */
[[nodiscard]] bool file_read_setting(char value[PATH_MAX], const char *path, const char *key);
