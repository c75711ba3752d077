/* Label resolution in the assembler of the runner's own seccomp checks. */
#include "lib/layers/bpf_assembler.h"
#include "tests/unit/support.h"

enum { FIRST = FIRST_LABEL, SECOND };

static struct sock_filter instructions[8];
static struct bpf_program program = {.instructions = instructions,
                                     .capacity = ARRAY_SIZE(instructions)};

START_TEST(resolves_labels_to_offsets)
{
    static const struct sock_filter expected[] = {
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 7, 0, 2),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, 8, 2, 3),
        BPF_STMT(BPF_JMP | BPF_JA, 1),
        BPF_STMT(BPF_RET | BPF_K, 1),
        BPF_STMT(BPF_RET | BPF_K, 2),
    };

    BPF_EMIT(&program, JUMP_IF(BPF_JEQ, 7, NEXT, FIRST), JUMP_IF(BPF_JGT, 8, SECOND, END),
             JUMP(SECOND), LABEL(FIRST), RETURN(1), LABEL(SECOND), RETURN(2));
    ck_assert(!program.is_invalid);
    ck_assert_uint_eq(program.length, ARRAY_SIZE(expected));
    ck_assert_mem_eq(instructions, expected, sizeof expected);
}

START_TEST(rejects_undefined_label)
{
    BPF_EMIT(&program, JUMP(SECOND), LABEL(FIRST), RETURN(0));
    ck_assert(program.is_invalid);
}

START_TEST(rejects_backward_jump)
{
    BPF_EMIT(&program, LABEL(FIRST), JUMP(FIRST), RETURN(0));
    ck_assert(program.is_invalid);
}

START_TEST(rejects_instructions_beyond_capacity)
{
    program.capacity = 1;
    BPF_EMIT(&program, LOAD(0), RETURN(0));
    ck_assert(program.is_invalid);
    ck_assert_uint_eq(program.length, 1);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, resolves_labels_to_offsets);
    tcase_add_test(tests, rejects_undefined_label);
    tcase_add_test(tests, rejects_backward_jump);
    tcase_add_test(tests, rejects_instructions_beyond_capacity);
}
