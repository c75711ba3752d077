#include "profile/compiler/graph.h"

#include <linux/filter.h>
#include <string.h>

static vertex_id intern_vertex(struct graph *graph, const struct vertex *vertex)
{
    static_assert(sizeof *vertex == 16, "memcmp requires a struct without padding");

    for (size_t i = 0; i < graph->vertex_count; i++)
        if (memcmp(&graph->vertices[i], vertex, sizeof *vertex) == 0)
            return (vertex_id)i;
    if (graph->vertex_count == FILTER_MAX_LENGTH) {
        graph->has_overflowed = true;
        return 0;
    }
    graph->vertices[graph->vertex_count] = *vertex;
    return (vertex_id)graph->vertex_count++;
}

vertex_id graph_add_return(struct graph *graph, uint32_t action)
{
    return intern_vertex(graph, &(struct vertex){.operation = BPF_RET, .constant = action});
}

/* Rewrites (word & mask) == 0, and (word & bit) == bit, as BPF_JSET, which needs no BPF_AND. */
static struct vertex simplify_masked_equality(struct vertex equality)
{
    bool is_single_bit = (equality.mask & (equality.mask - 1)) == 0;
    bool is_zero_test = equality.constant == 0;

    if (!is_zero_test && !(is_single_bit && equality.constant == equality.mask))
        return equality;
    return (struct vertex){
        .operation = BPF_JSET,
        .offset = equality.offset,
        .mask = UINT32_MAX,
        .constant = equality.mask,
        .if_true = is_zero_test ? equality.if_false : equality.if_true,
        .if_false = is_zero_test ? equality.if_true : equality.if_false,
    };
}

vertex_id graph_add_comparison(struct graph *graph, struct vertex comparison)
{
    if (comparison.if_true == comparison.if_false)
        return comparison.if_true;
    if (comparison.operation == BPF_JEQ && comparison.mask == 0)
        return comparison.constant == 0 ? comparison.if_true : comparison.if_false;
    if (comparison.operation == BPF_JEQ && comparison.mask != UINT32_MAX)
        comparison = simplify_masked_equality(comparison);
    return intern_vertex(graph, &comparison);
}
