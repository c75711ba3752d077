#include "common/string_list.h"

#include <stdlib.h>
#include <string.h>

void string_list_append(struct string_list *list, const char *text, size_t length)
{
    char **items = (char **)reallocarray((void *)list->items, list->count + 2, sizeof *items);

    if (items) {
        list->items = items;
        items[list->count] = strndup(text, length);
    }
    if (items && items[list->count])
        items[++list->count] = nullptr;
    else
        list->out_of_memory = true;
}

void string_list_add(struct string_list *list, const char *text)
{
    if (!string_list_contains(list, text))
        string_list_append(list, text, strlen(text));
}

void string_list_split(struct string_list *list, const char *text, char separator)
{
    while (*text) {
        const char *end = strchrnul(text, separator);

        if (end > text)
            string_list_append(list, text, (size_t)(end - text));
        text = *end ? end + 1 : end;
    }
}

char *string_list_join(const struct string_list *list, char separator)
{
    size_t size = 1;

    for (size_t i = 0; i < list->count; i++)
        size += strlen(list->items[i]) + 1;
    char *text = list->out_of_memory ? nullptr : calloc(1, size);
    char *end = text;
    for (size_t i = 0; text && i < list->count; i++) {
        if (i > 0)
            *end++ = separator;
        end = stpcpy(end, list->items[i]);
    }
    return text;
}

bool string_list_contains(const struct string_list *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

bool string_list_equals(const struct string_list *first, const struct string_list *second)
{
    bool equal = first->count == second->count;

    for (size_t i = 0; equal && i < first->count; i++)
        equal = strcmp(first->items[i], second->items[i]) == 0;
    return equal;
}

void string_list_free(struct string_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free((void *)list->items);
    *list = (struct string_list){};
}
