/* BPF jumps only forward, so the filter is written from its last instruction to its first. The
 * position of every jump target is then known when the jump is written. */
#include "profile/compiler/emitter.h"

#include "common/error.h"

static constexpr size_t MAX_BRANCH_DISTANCE = UINT8_MAX;

/* A vertex compiles to at most three instructions: load, mask, compare. A jump skips those whose
 * result is already in the accumulator. A greater entry point is an earlier instruction. */
enum entry_point { ENTRY_COMPARE, ENTRY_MASK, ENTRY_LOAD, ENTRY_COUNT };

struct vertex_labels {
    bool is_reachable;
    enum entry_point earliest_entry; /* over all incoming edges */
    size_t positions[ENTRY_COUNT];   /* counted from the end of the filter */
};

struct emitter {
    const struct graph *graph;
    struct vertex_labels labels[FILTER_MAX_LENGTH]; /* indexed by vertex_id */
    struct sock_filter instructions[FILTER_MAX_LENGTH];
    size_t length; /* continues to count beyond FILTER_MAX_LENGTH */
};

/* source is nullptr for the start of the filter. */
static enum entry_point select_entry_point(const struct vertex *source, const struct vertex *target)
{
    if (target->operation == BPF_RET)
        return ENTRY_COMPARE;
    if (!source || source->offset != target->offset)
        return ENTRY_LOAD;
    if (source->mask == target->mask)
        return ENTRY_COMPARE;
    return (target->mask & ~source->mask) == 0 ? ENTRY_MASK : ENTRY_LOAD;
}

static void mark_edge(struct emitter *emitter, const struct vertex *source, vertex_id target_id)
{
    struct vertex_labels *labels = &emitter->labels[target_id];
    enum entry_point entry = select_entry_point(source, &emitter->graph->vertices[target_id]);

    labels->is_reachable = true;
    if (entry > labels->earliest_entry)
        labels->earliest_entry = entry;
}

static void mark_reachable_vertices(struct emitter *emitter, vertex_id root)
{
    mark_edge(emitter, nullptr, root);
    for (size_t id = root + 1U; id--;) {
        const struct vertex *vertex = &emitter->graph->vertices[id];

        if (emitter->labels[id].is_reachable && vertex->operation != BPF_RET) {
            mark_edge(emitter, vertex, vertex->if_true);
            mark_edge(emitter, vertex, vertex->if_false);
        }
    }
}

static void prepend_instruction(struct emitter *emitter, struct sock_filter instruction)
{
    if (++emitter->length <= FILTER_MAX_LENGTH)
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): length is at least 1 */
        emitter->instructions[FILTER_MAX_LENGTH - emitter->length] = instruction;
}

static void prepend_statement(struct emitter *emitter, uint16_t code, uint32_t operand)
{
    prepend_instruction(emitter, (struct sock_filter)BPF_STMT(code, operand));
}

/* Returns the position to which source must branch to reach the target. If the target is out of
 * range, adds a trampoline: an unconditional jump, or a copy of the return instruction. */
static size_t resolve_branch_target(struct emitter *emitter, const struct vertex *source,
                                    vertex_id target_id)
{
    const struct vertex *target = &emitter->graph->vertices[target_id];
    size_t *position = &emitter->labels[target_id].positions[select_entry_point(source, target)];
    size_t distance = emitter->length - *position;

    /* Not ">", because the trampoline of the other branch may add 1 to the distance. */
    if (distance >= MAX_BRANCH_DISTANCE) {
        if (target->operation == BPF_RET)
            prepend_statement(emitter, BPF_RET | BPF_K, target->constant);
        else
            prepend_statement(emitter, BPF_JMP | BPF_JA, (uint32_t)distance);
        *position = emitter->length;
    }
    return *position;
}

static void emit_vertex(struct emitter *emitter, const struct vertex *vertex,
                        struct vertex_labels *labels)
{
    if (vertex->operation == BPF_RET) {
        prepend_statement(emitter, BPF_RET | BPF_K, vertex->constant);
    } else {
        size_t true_position = resolve_branch_target(emitter, vertex, vertex->if_true);
        size_t false_position = resolve_branch_target(emitter, vertex, vertex->if_false);
        struct sock_filter branch = {
            .code = BPF_JMP | vertex->operation | BPF_K,
            .jt = (uint8_t)(emitter->length - true_position),
            .jf = (uint8_t)(emitter->length - false_position),
            .k = vertex->constant,
        };

        prepend_instruction(emitter, branch);
    }
    labels->positions[ENTRY_COMPARE] = emitter->length;
    if (labels->earliest_entry >= ENTRY_MASK && vertex->mask != UINT32_MAX)
        prepend_statement(emitter, BPF_ALU | BPF_AND | BPF_K, vertex->mask);
    labels->positions[ENTRY_MASK] = emitter->length;
    if (labels->earliest_entry == ENTRY_LOAD)
        prepend_statement(emitter, BPF_LD | BPF_W | BPF_ABS, vertex->offset);
    labels->positions[ENTRY_LOAD] = emitter->length;
}

const struct sock_filter *emit_filter(struct arena *arena, const struct graph *graph,
                                      vertex_id root, size_t *length)
{
    struct emitter *emitter = arena_allocate(arena, sizeof *emitter);

    if (!emitter)
        return nullptr;
    emitter->graph = graph;
    mark_reachable_vertices(emitter, root);
    for (size_t id = 0; id <= root; id++)
        if (emitter->labels[id].is_reachable)
            emit_vertex(emitter, &graph->vertices[id], &emitter->labels[id]);
    if (graph->has_overflowed || emitter->length > FILTER_MAX_LENGTH) {
        error_set(arena->error, "the rules need more than %zu BPF instructions", FILTER_MAX_LENGTH);
        return nullptr;
    }
    *length = emitter->length;
    return emitter->instructions + FILTER_MAX_LENGTH - emitter->length;
}
