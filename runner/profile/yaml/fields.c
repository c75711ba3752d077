#include "profile/yaml/fields.h"

#include <string.h>
#include <strings.h>

#include "common/path.h"
#include "profile/placeholders.h"

bool fields_check_version(struct arena *arena, const struct node *root)
{
    for (const struct node *entry = root->first_child; entry && entry->key;
         entry = entry->next_sibling) {
        if (strcasecmp(entry->key, "version") != 0)
            continue;
        return strcmp(entry->text, "1") == 0 || strcmp(entry->text, "1.0") == 0 ||
               node_set_error(arena, entry, "unsupported %s version \"%.20s\"; expected %d",
                              arena->document_type, entry->text, FORMAT_VERSION);
    }
    return node_set_error(arena, root, "a %s needs the line \"version: %d\"", arena->document_type,
                          FORMAT_VERSION);
}

/* Whether one of the first item_count strings starts with the first prefix_length bytes of text. */
static bool has_item_with_prefix(const struct string_array *strings, size_t item_count,
                                 const char *text, size_t prefix_length)
{
    for (size_t i = 0; i < item_count; i++)
        if (strncmp(strings->items[i], text, prefix_length) == 0)
            return true;
    return false;
}

static bool append_string(struct arena *arena, struct string_array *strings,
                          const struct node *location, const char *text)
{
    if (strings->count == STRING_ARRAY_CAPACITY)
        return node_set_error(arena, location, "more than %zu entries for one key",
                              STRING_ARRAY_CAPACITY);
    strings->items[strings->count++] = text;
    return true;
}

static bool check_path(struct arena *arena, const struct node *node, const char *prefix)
{
    const char *path = node->text;

    if (strncmp(path, prefix, strlen(prefix)) != 0)
        return node_set_error(arena, node, "\"%.80s\" must start with %s", path, prefix);
    if (strstr(path, " /") || strstr(path, ",/"))
        return node_set_error(arena, node, "\"%.80s\" looks like several paths; write [/a, /b]",
                              path);
    if (strstr(path, "/../") || strcmp(basename(path), "..") == 0)
        return node_set_error(arena, node, "\"%.80s\" must not contain \"..\"", path);
    return strlen(path) < PATH_MAX ||
           node_set_error(arena, node, "the path is %zu bytes long; the limit is %d", strlen(path),
                          PATH_MAX - 1);
}

bool fields_read_strings(struct arena *arena, const struct node *list, struct string_array *strings,
                         const char *path_prefix)
{
    if (!node_require_scalar_list(arena, list))
        return false;
    FOR_EACH_ITEM (item, list) {
        size_t size_with_terminator = strlen(item->text) + 1;

        if (path_prefix && !check_path(arena, item, path_prefix))
            return false;
        if (!has_item_with_prefix(strings, strings->count, item->text, size_with_terminator) &&
            !append_string(arena, strings, item, item->text))
            return false;
    }
    return true;
}

/* Fails unless the keys of mapping are distinct and valid as the NAME of "NAME=VALUE". */
static bool check_entry_names(struct arena *arena, const struct node *mapping)
{
    if (mapping->kind != NODE_MAPPING)
        return node_set_error(arena, mapping, "%s must be a mapping of \"NAME: value\" entries",
                              mapping->key);
    for (const struct node *entry = mapping->first_child; entry; entry = entry->next_sibling) {
        if (!*entry->key || strpbrk(entry->key, "=/") || strstr(entry->key, "${"))
            return node_set_error(arena, entry,
                                  "invalid name \"%.40s\"; a name must not be empty or contain "
                                  "\"=\", \"/\" or \"${\"",
                                  entry->key);
        for (const struct node *earlier = mapping->first_child; earlier != entry;
             earlier = earlier->next_sibling)
            if (strcmp(earlier->key, entry->key) == 0)
                return node_set_error(arena, entry, "%.40s is already set on line %zu", entry->key,
                                      earlier->line);
    }
    return true;
}

/* Validates "name=value" and appends it, unless one of the first overriding_count entries has the
 * same name. */
static bool append_entry(struct arena *arena, struct string_array *entries, size_t overriding_count,
                         const char *name, const struct node *value)
{
    /* These limits give the longest expansion. */
    static constexpr struct stockade_limits MAX_LIMITS = {.memory_bytes = STOCKADE_UNLIMITED,
                                                          .stack_bytes = STOCKADE_UNLIMITED};
    const char *entry = arena_format(arena, "%s=%s", name, value->text);
    char expanded[MAX_EXPANDED_ENTRY_SIZE];

    if (!entry)
        return false;
    if (!expand_placeholders(entry, &MAX_LIMITS, DEFAULT_PATH, expanded, sizeof expanded))
        return node_set_error(arena, value,
                              "the value must be shorter than %d bytes, and may use only the "
                              "placeholders ${toolchain_path}, ${memory_mib}, ${stack_kib}, "
                              "${memory_mib-NUMBER} and ${stack_kib-NUMBER}",
                              MAX_EXPANDED_ENTRY_SIZE);
    return has_item_with_prefix(entries, overriding_count, entry, strlen(name) + strlen("=")) ||
           append_string(arena, entries, value, entry);
}

bool fields_read_env(struct arena *arena, const struct node *mapping, struct string_array *entries)
{
    if (node_is_absent(mapping))
        return true;
    if (!check_entry_names(arena, mapping))
        return false;
    for (const struct node *variable = mapping->first_child; variable;
         variable = variable->next_sibling) {
        /* An empty scalar is a valid value. */
        if (variable->kind != NODE_SCALAR)
            return node_require_scalar(arena, variable);
        if (!append_entry(arena, entries, entries->count, variable->key, variable))
            return false;
    }
    return true;
}

bool fields_read_arguments(struct arena *arena, const struct node *mapping,
                           struct string_array *entries)
{
    size_t overriding_count = entries->count;

    if (node_is_absent(mapping))
        return true;
    if (!check_entry_names(arena, mapping))
        return false;
    for (const struct node *program = mapping->first_child; program;
         program = program->next_sibling) {
        if (!node_require_scalar_list(arena, program))
            return false;
        if (!node_get_first_item(program))
            return node_set_error(arena, program, "%.40s has no arguments", program->key);
        FOR_EACH_ITEM (argument, program)
            if (!append_entry(arena, entries, overriding_count, program->key, argument))
                return false;
    }
    return true;
}
