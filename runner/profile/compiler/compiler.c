#include "profile/compiler/compiler.h"

#include <asm/unistd.h>
#include <errno.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <string.h>

#include "common/error.h"
#include "common/macros.h"
#include "profile/compiler/clause.h"
#include "profile/compiler/emitter.h"

/* Testing for a single number takes one instruction, whereas a range takes two, but the tests
 * within a range execute sequentially. */
static constexpr int MAX_EXCEPTIONS_PER_RANGE = 6;

/* The system call numbers from first_number up to the first_number of the next range. */
struct syscall_range {
    uint32_t first_number;
    vertex_id root;
};

struct compiler {
    struct graph graph;
    vertex_id syscall_roots[SYSCALL_NUMBER_LIMIT]; /* the subgraph for each system call number */
    struct syscall_range ranges[SYSCALL_NUMBER_LIMIT + 1];
    size_t range_count;
};

static vertex_id add_number_comparison(struct graph *graph, uint16_t operation, uint32_t number,
                                       vertex_id if_true, vertex_id if_false)
{
    return graph_add_comparison(graph, (struct vertex){.operation = operation,
                                                       .offset = offsetof(struct seccomp_data, nr),
                                                       .mask = UINT32_MAX,
                                                       .constant = number,
                                                       .if_true = if_true,
                                                       .if_false = if_false});
}

/* Appends the range of numbers, starting at first_number, that have the same subgraph except for
 * isolated exceptions. Returns the first number after the range. */
static int append_range(struct compiler *compiler, int first_number)
{
    const vertex_id *roots = compiler->syscall_roots;
    vertex_id range_root = roots[first_number];
    int number = first_number;

    for (int exception_count = 0; number < SYSCALL_NUMBER_LIMIT; number++) {
        if (roots[number] == roots[first_number])
            continue;
        if (exception_count++ == MAX_EXCEPTIONS_PER_RANGE || number + 1 == SYSCALL_NUMBER_LIMIT ||
            roots[number + 1] == roots[number])
            break;
        range_root = add_number_comparison(&compiler->graph, BPF_JEQ, (uint32_t)number,
                                           roots[number], range_root);
    }
    compiler->ranges[compiler->range_count++] =
        (struct syscall_range){(uint32_t)first_number, range_root};
    return number;
}

static vertex_id build_binary_search(struct graph *graph, const struct syscall_range *ranges,
                                     size_t range_count)
{
    if (range_count == 1)
        return ranges->root;

    size_t middle = range_count / 2;
    vertex_id upper_root = build_binary_search(graph, ranges + middle, range_count - middle);
    vertex_id lower_root = build_binary_search(graph, ranges, middle);
    return add_number_comparison(graph, BPF_JGE, ranges[middle].first_number, upper_root,
                                 lower_root);
}

/* Returns the root of the filter, which kills the process for a system call of another ABI and
 * otherwise selects one of syscall_roots. */
static vertex_id build_dispatch(struct compiler *compiler)
{
    struct graph *graph = &compiler->graph;
    vertex_id return_kill = graph_add_return(graph, SECCOMP_RET_KILL_PROCESS);

    for (int number = 0; number < SYSCALL_NUMBER_LIMIT;)
        number = append_range(compiler, number);
#ifdef __X32_SYSCALL_BIT
    /* Kill x32 system calls, except the number -1, with which a tracer skips a system call. */
    vertex_id return_enosys = graph_add_return(graph, SECCOMP_RET_ERRNO | ENOSYS);
    vertex_id x32_root =
        add_number_comparison(graph, BPF_JEQ, UINT32_MAX, return_enosys, return_kill);
    compiler->ranges[compiler->range_count++] = (struct syscall_range){__X32_SYSCALL_BIT, x32_root};
#endif
    struct vertex architecture_check = {
        .operation = BPF_JEQ,
        .offset = offsetof(struct seccomp_data, arch),
        .mask = UINT32_MAX,
        .constant = seccomp_arch_native(),
        .if_true = build_binary_search(graph, compiler->ranges, compiler->range_count),
        .if_false = return_kill,
    };
    return graph_add_comparison(graph, architecture_check);
}

static bool can_alter_namespaces(const struct clause *clause)
{
    static constexpr char SYSCALL_NAMES[][16] = {
        "socket",         "bind",   "add_key", "keyctl", "request_key",
        "io_uring_setup", "shmget", "msgget",  "semget", "mq_open",
    };

    for (size_t i = 0; i < ARRAY_SIZE(SYSCALL_NAMES); i++)
        if (strcmp(clause->syscall_name, SYSCALL_NAMES[i]) == 0)
            return clause->rule->action == SECCOMP_RET_ALLOW;
    return false;
}

bool compile_policy(struct policy *policy)
{
    struct stockade_profile *profile = &policy->profile;
    struct arena *arena = &policy->arena;
    struct compiler *compiler = arena_allocate(arena, sizeof *compiler);

    if (!compiler)
        return false;
    if (seccomp_syscall_resolve_name(NEWEST_KNOWN_SYSCALL) < 0)
        return error_set(arena->error, "libseccomp is too old; install 2.5.3 or later");

    struct graph *graph = &compiler->graph;
    vertex_id *roots = compiler->syscall_roots;
    for (int number = 0; number < SYSCALL_NUMBER_LIMIT; number++)
        roots[number] = graph_add_return(graph, policy_get_default_action(number));
    /* In reverse order, so that the filter tests the first clause first. */
    for (size_t i = policy->clause_count; i--;) {
        const struct clause *clause = &policy->clauses[i];

        if (clause->syscall_number >= 0 &&
            !prepend_clause(arena, graph, clause, &roots[clause->syscall_number]))
            return false;
        profile->alters_namespaces |= can_alter_namespaces(clause);
    }
    profile->filter = emit_filter(arena, graph, build_dispatch(compiler), &profile->filter_length);
    return profile->filter ||
           node_set_error(arena, &(struct node){.file_name = profile->name, .line = 1}, "%s",
                          arena->error->message);
}
