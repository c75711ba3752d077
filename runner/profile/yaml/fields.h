/* Readers for the field types that profiles and the host configuration have in common. */
#pragma once

#include "profile/yaml/node.h"

static constexpr int FORMAT_VERSION = 1;
static constexpr size_t STRING_ARRAY_CAPACITY = 256;

/* The strings belong to an arena. */
struct string_array {
    const char *items[STRING_ARRAY_CAPACITY + 1]; /* ends with nullptr */
    size_t count;
};

/* Fails unless root has the entry "version: 1". Call it before reading any other key, because
 * another version may have different keys. */
[[nodiscard]] bool fields_check_version(struct arena *arena, const struct node *root);

/* Appends the items of list that strings does not contain yet. Unless path_prefix is nullptr, each
 * item must be a path that starts with path_prefix. */
[[nodiscard]] bool fields_read_strings(struct arena *arena, const struct node *list,
                                       struct string_array *strings, const char *path_prefix);

/* These append "NAME=VALUE" to entries for each value in mapping. They skip a NAME that entries
 * already had, so the file that is read first takes precedence. */
[[nodiscard]] bool fields_read_env(struct arena *arena, const struct node *mapping,
                                   struct string_array *entries);
[[nodiscard]] bool fields_read_arguments(struct arena *arena, const struct node *mapping,
                                         struct string_array *entries);
