/* The tree of a parsed YAML document. Each node records its file and line for error messages. */
#pragma once

#include "profile/yaml/arena.h"

enum node_kind { NODE_SCALAR, NODE_LIST, NODE_MAPPING };

struct node {
    enum node_kind kind;
    const char *file_name;
    size_t line;
    const char *key;  /* nullptr unless the parent is a mapping */
    const char *text; /* "" unless kind is NODE_SCALAR */
    struct node *first_child, *next_sibling;
};

/* Sets arena->error to "FILE:LINE: message" and returns false. */
[[gnu::format(printf, 3, 4)]]
bool node_set_error(struct arena *arena, const struct node *node, const char *format, ...);

/* Sets fields[i] to the entry of mapping whose key is keys[i], or to nullptr. keys ends with
 * nullptr. The comparison ignores letter case and treats "-" as "_". An unknown or duplicate key is
 * an error. */
[[nodiscard]] bool node_get_fields(struct arena *arena, const struct node *mapping,
                                   const char *const *keys, const struct node **fields);

/* Fails unless node is a non-empty scalar. */
[[nodiscard]] bool node_require_scalar(struct arena *arena, const struct node *node);

/* Fails unless every item that FOR_EACH_ITEM yields for node is a non-empty scalar. */
[[nodiscard]] bool node_require_scalar_list(struct arena *arena, const struct node *node);

/* Whether node is nullptr (a missing key) or an empty scalar (a key without a value). */
bool node_is_absent(const struct node *node);

/* Iteration over a list. A scalar counts as a list of one item, and an absent node as an empty
 * list. */
const struct node *node_get_first_item(const struct node *list);
#define FOR_EACH_ITEM(item, list)                                                                  \
    for (const struct node *(item) = node_get_first_item(list); (item);                            \
         (item) = (item) == (list) ? nullptr : (item)->next_sibling)
