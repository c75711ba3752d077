#include "profile/yaml/node.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/arithmetic.h"
#include "common/error.h"

/* A longer file name loses its beginning in messages, so that the cause is not truncated. */
static constexpr size_t MAX_PRINTED_NAME_LENGTH = 160;

bool node_set_error(struct arena *arena, const struct node *node, const char *format, ...)
{
    char cause[sizeof arena->error->message];
    size_t omitted_length = saturating_subtract(strlen(node->file_name), MAX_PRINTED_NAME_LENGTH);
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return error_set(arena->error, "%s%s:%zu: %s", omitted_length ? "..." : "",
                     node->file_name + omitted_length, node->line, cause);
}

static bool is_same_key(const char *key, const char *canonical_key)
{
    for (; *key && *canonical_key; key++, canonical_key++)
        if ((*key == '-' ? '_' : tolower((unsigned char)*key)) != *canonical_key)
            return false;
    return *key == *canonical_key;
}

bool node_get_fields(struct arena *arena, const struct node *mapping, const char *const *keys,
                     const struct node **fields)
{
    char joined_keys[200] = "";

    for (size_t i = 0; keys[i]; i++) {
        size_t length = strlen(joined_keys);

        (void)snprintf(joined_keys + length, sizeof joined_keys - length, "%s%s", i ? ", " : "",
                       keys[i]);
        fields[i] = nullptr;
    }
    if (node_is_absent(mapping))
        return true;
    if (mapping->kind != NODE_MAPPING)
        return node_set_error(arena, mapping, "expected \"key: value\" entries (%s)", joined_keys);
    for (const struct node *entry = mapping->first_child; entry; entry = entry->next_sibling) {
        size_t i = 0;

        while (keys[i] && !is_same_key(entry->key, keys[i]))
            i++;
        if (!keys[i])
            return node_set_error(arena, entry, "unknown key \"%.40s\"; expected one of %s",
                                  entry->key, joined_keys);
        if (fields[i])
            return node_set_error(arena, entry, "\"%s\" is already set on line %zu", keys[i],
                                  fields[i]->line);
        fields[i] = entry;
    }
    return true;
}

bool node_require_scalar(struct arena *arena, const struct node *node)
{
    const char *label = node->key ? node->key : "a list item";

    if (node->kind != NODE_SCALAR)
        return node_set_error(arena, node, "%.40s must be a single value, not a list or mapping",
                              label);
    return *node->text || node_set_error(arena, node, "%.40s has no value", label);
}

bool node_require_scalar_list(struct arena *arena, const struct node *node)
{
    if (node && node->kind == NODE_MAPPING)
        return node_set_error(arena, node, "%.40s must be a list", node->key);
    FOR_EACH_ITEM (item, node)
        if (!node_require_scalar(arena, item))
            return false;
    return true;
}

bool node_is_absent(const struct node *node)
{
    return !node || (node->kind == NODE_SCALAR && !*node->text);
}

const struct node *node_get_first_item(const struct node *list)
{
    if (node_is_absent(list))
        return nullptr;
    return list->kind == NODE_SCALAR ? list : list->first_child;
}
