/* Parses one YAML document, of bounded size and depth, into a tree of nodes. */
#pragma once

#include "profile/yaml/node.h"

static constexpr size_t DOCUMENT_MAX_BYTES = 256 * 1024;
static constexpr size_t DOCUMENT_MAX_DEPTH = 8;
static constexpr size_t DOCUMENT_MAX_ITEMS = 1024; /* in one list or mapping */

/* Returns the content of the file at path and stores its length, or returns nullptr. If the file
 * cannot be opened or read, errno has the cause. */
[[nodiscard]] const char *document_read_file(struct arena *arena, const char *path, size_t *length);

/* Returns the root node, or nullptr. The nodes point to file_name without copying it. */
[[nodiscard]] const struct node *document_parse(struct arena *arena, const char *file_name,
                                                const char *text, size_t length);
