/* Generates BPF instructions from a graph, and computes every jump offset. */
#pragma once

#include <linux/filter.h>

#include "profile/compiler/graph.h"
#include "profile/yaml/arena.h"

/* Returns the filter that starts at root, allocated in arena, and stores its instruction count in
 * *length. Returns nullptr if it exceeds FILTER_MAX_LENGTH or if out of memory. */
[[nodiscard]] const struct sock_filter *emit_filter(struct arena *arena, const struct graph *graph,
                                                    vertex_id root, size_t *length);
