/* A dynamic array that owns its strings. */
#pragma once

#include <stddef.h>

struct string_list {
    char **items; /* ends with a null pointer, unless count is 0 */
    size_t count;
    bool out_of_memory; /* an addition failed; check this once, after the last addition */
};

#define STRING_LIST_CLEANUP [[gnu::cleanup(string_list_free)]]

void string_list_append(struct string_list *list, const char *text, size_t length);
/* Appends text unless the list already contains it. */
void string_list_add(struct string_list *list, const char *text);
/* Appends each part of a text such as PATH. Empty parts are skipped. */
void string_list_split(struct string_list *list, const char *text, char separator);
/* Returns a string from malloc, or nullptr if this or an earlier allocation failed. */
[[nodiscard]] char *string_list_join(const struct string_list *list, char separator);
bool string_list_contains(const struct string_list *list, const char *text);
bool string_list_equals(const struct string_list *first, const struct string_list *second);
void string_list_free(struct string_list *list);
