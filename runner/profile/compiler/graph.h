/* A seccomp filter as a directed acyclic graph of comparisons. Equal vertices are stored once, so
 * rules share their common suffixes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Below the kernel's BPF_MAXINSNS (4096), to leave room for the instructions that lib/ adds. It
 * also bounds the vertex count, because each vertex takes at least one instruction. */
static constexpr size_t FILTER_MAX_LENGTH = 4000;

typedef uint16_t vertex_id; /* an index into graph.vertices */

/* With BPF_RET, returns constant. Otherwise loads the 32-bit word at offset in struct seccomp_data,
 * applies mask, compares the result with constant, and continues at if_true or if_false. */
struct vertex {
    uint16_t operation; /* BPF_JEQ, BPF_JGE, BPF_JSET or BPF_RET */
    uint16_t offset;
    uint32_t mask;
    uint32_t constant;
    vertex_id if_true, if_false;
};

struct graph {
    struct vertex vertices[FILTER_MAX_LENGTH]; /* each vertex comes after its successors */
    size_t vertex_count;
    bool has_overflowed; /* a vertex was dropped, so the graph is invalid */
};

/* These return an equivalent existing vertex if there is one. If the graph is full, they set
 * has_overflowed. */
vertex_id graph_add_return(struct graph *graph, uint32_t action);
vertex_id graph_add_comparison(struct graph *graph, struct vertex comparison);
