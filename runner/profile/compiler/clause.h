/* Compiles one clause with libseccomp, and translates the resulting BPF into graph vertices. */
#pragma once

#include "profile/compiler/graph.h"
#include "profile/policy/policy.h"

/* Replaces *root by a subgraph that returns the clause's action if the arguments match, and
 * otherwise continues at the previous *root. It tests neither the architecture nor the system call
 * number. */
[[nodiscard]] bool prepend_clause(struct arena *arena, struct graph *graph,
                                  const struct clause *clause, vertex_id *root);
