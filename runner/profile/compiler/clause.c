#include "profile/compiler/clause.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/sys.h"

static constexpr size_t MAX_CLAUSE_FILTER_LENGTH = 128;
/* In struct seccomp_data, only the system call number precedes the architecture. */
static constexpr size_t ARCH_OFFSET = offsetof(struct seccomp_data, arch);

/* libseccomp's filter for one clause, which returns ALLOW on a match, and its translation state. */
struct clause_filter {
    struct sock_filter instructions[MAX_CLAUSE_FILTER_LENGTH];
    size_t length;
    uint32_t syscall_number;
    vertex_id on_match, on_mismatch;
    bool has_unsupported_instruction;
};

/* The symbolic value of the BPF accumulator: (the word at offset in struct seccomp_data) & mask. */
struct accumulator {
    uint16_t offset;
    uint32_t mask;
};

/* Sets the instructions and length of filter. Returns 0 or a negative errno. */
static int compile_with_libseccomp(const struct clause *clause, struct clause_filter *filter)
{
    struct scmp_arg_cmp comparisons[SYSCALL_ARGUMENT_COUNT];
    unsigned comparison_count = 0;

    for (unsigned i = 0; i < SYSCALL_ARGUMENT_COUNT; i++)
        if (clause->pattern.mask[i])
            comparisons[comparison_count++] = (struct scmp_arg_cmp){
                i, SCMP_CMP_MASKED_EQ, clause->pattern.mask[i], clause->pattern.value[i]};

    AUTO_CLOSE int fd = memfd_create("stockade-clause", MFD_CLOEXEC);
    if (fd < 0)
        return -errno;
    scmp_filter_ctx context = seccomp_init(SCMP_ACT_KILL);
    if (!context)
        return -ENOMEM;
    int status = seccomp_rule_add_exact_array(context, SCMP_ACT_ALLOW, clause->syscall_number,
                                              comparison_count, comparisons);
    if (status == 0)
        status = seccomp_export_bpf(context, fd);
    seccomp_release(context);
    if (status != 0)
        return status;

    ssize_t size = pread(fd, filter->instructions, sizeof filter->instructions, 0);
    if (size < 0)
        return -errno;
    filter->length = (size_t)size / sizeof *filter->instructions;
    return 0;
}

/* Executes filter symbolically from the instruction at index. The architecture and the system call
 * number are known, so branches on them are followed; a branch on an argument becomes a vertex. */
static vertex_id translate_filter(struct graph *graph, struct clause_filter *filter, size_t index,
                                  struct accumulator accumulator)
{
    while (index < filter->length) {
        struct sock_filter instruction = filter->instructions[index++];
        bool is_equality = instruction.code == (BPF_JMP | BPF_JEQ | BPF_K);
        bool is_argument_loaded = accumulator.offset > ARCH_OFFSET;

        if (instruction.code == (BPF_RET | BPF_K))
            return instruction.k == SECCOMP_RET_ALLOW ? filter->on_match : filter->on_mismatch;
        if (instruction.code == (BPF_LD | BPF_W | BPF_ABS)) {
            accumulator = (struct accumulator){(uint16_t)instruction.k, UINT32_MAX};
        } else if (instruction.code == (BPF_ALU | BPF_AND | BPF_K)) {
            accumulator.mask &= instruction.k;
        } else if (instruction.code == (BPF_JMP | BPF_JA)) {
            index += instruction.k;
        } else if (is_argument_loaded && is_equality) {
            struct vertex comparison = {.operation = BPF_JEQ,
                                        .offset = accumulator.offset,
                                        .mask = accumulator.mask,
                                        .constant = instruction.k};

            comparison.if_false =
                translate_filter(graph, filter, index + instruction.jf, accumulator);
            comparison.if_true =
                translate_filter(graph, filter, index + instruction.jt, accumulator);
            return graph_add_comparison(graph, comparison);
        } else if (!is_argument_loaded &&
                   (is_equality || instruction.code == (BPF_JMP | BPF_JGE | BPF_K))) {
            uint32_t word =
                accumulator.offset == ARCH_OFFSET ? seccomp_arch_native() : filter->syscall_number;
            uint32_t value = word & accumulator.mask;
            bool is_taken = is_equality ? value == instruction.k : value >= instruction.k;

            index += is_taken ? instruction.jt : instruction.jf;
        } else {
            break;
        }
    }
    filter->has_unsupported_instruction = true;
    return filter->on_mismatch;
}

bool prepend_clause(struct arena *arena, struct graph *graph, const struct clause *clause,
                    vertex_id *root)
{
    static constexpr struct argument_pattern ANY_ARGUMENTS = {};
    vertex_id on_match = graph_add_return(graph, clause->rule->action);

    if (pattern_contains(&clause->pattern, &ANY_ARGUMENTS)) {
        *root = on_match;
        return true;
    }

    struct clause_filter filter = {
        .syscall_number = (uint32_t)clause->syscall_number,
        .on_match = on_match,
        .on_mismatch = *root,
    };
    int status = compile_with_libseccomp(clause, &filter);
    if (status < 0)
        return node_set_error(arena, clause->rule->node, "libseccomp cannot compile the rule: %s",
                              strerrordesc_np(-status));
    *root = translate_filter(graph, &filter, 0, (struct accumulator){});
    return !filter.has_unsupported_instruction ||
           node_set_error(arena, clause->rule->node,
                          "libseccomp generated an unsupported BPF instruction for the rule");
}
