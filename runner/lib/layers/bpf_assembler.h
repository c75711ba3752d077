/* An assembler for short blocks of classic BPF, in which jumps name labels instead of offsets.
 *
 *     enum { ALLOW = FIRST_LABEL };
 *     BPF_EMIT(&program,
 *              JUMP_IF(BPF_JEQ, SYS_read, ALLOW, END),
 *              LABEL(ALLOW),
 *              RETURN(SECCOMP_RET_ALLOW));
 *
 * A label is local to its block, and must follow every jump to it.
 */
#pragma once

#include <linux/filter.h>
#include <stddef.h>
#include <stdint.h>

#include "common/macros.h"

enum {
    NEXT,        /* the following instruction */
    END,         /* the first instruction after the block */
    FIRST_LABEL, /* the lowest value that a block may define */
};

/* An instruction or, if label is not 0, the definition of a label. */
struct bpf_statement {
    uint16_t code;
    uint32_t operand;
    uint8_t true_label, false_label; /* BPF_JA uses only true_label */
    uint8_t label;
};

/* clang-format off */
#define LABEL(name) {.label = (name)}
#define LOAD(offset) {.code = BPF_LD | BPF_W | BPF_ABS, .operand = (offset)}
#define COPY_A_TO_X {.code = BPF_MISC | BPF_TAX}
#define COPY_X_TO_A {.code = BPF_MISC | BPF_TXA}
#define JUMP(name) {.code = BPF_JMP | BPF_JA, .true_label = (name)}
#define JUMP_IF(test, value, if_true, if_false) \
    {BPF_JMP | (test) | BPF_K, (value), (if_true), (if_false), 0}
#define RETURN(action) {.code = BPF_RET | BPF_K, .operand = (action)}
/* clang-format on */

struct bpf_program {
    struct sock_filter *instructions;
    size_t length, capacity;
    /* capacity was exceeded, or a label was undefined or too distant. Check this once, after the
     * last block. */
    bool is_invalid;
};

void bpf_emit_block(struct bpf_program *program, const struct bpf_statement *statements,
                    size_t count);

#define BPF_EMIT(program, ...)                                                                     \
    bpf_emit_block(program, (const struct bpf_statement[]){__VA_ARGS__},                           \
                   ARRAY_SIZE(((const struct bpf_statement[]){__VA_ARGS__})))

/* Appends an instruction whose jump offsets are already resolved. */
void bpf_append_instruction(struct bpf_program *program, struct sock_filter instruction);
