#include "lib/layers/bpf_assembler.h"

void bpf_append_instruction(struct bpf_program *program, struct sock_filter instruction)
{
    if (program->length < program->capacity)
        program->instructions[program->length++] = instruction;
    else
        program->is_invalid = true;
}

/* The number of instructions between jump and label. end points past the block's last statement. */
static uint8_t resolve_label(struct bpf_program *program, const struct bpf_statement *jump,
                             const struct bpf_statement *end, uint8_t label)
{
    const struct bpf_statement *statement = jump + 1;
    size_t offset = 0;

    if (label == NEXT)
        return 0;
    for (; statement < end && statement->label != label; statement++)
        offset += !statement->label;
    if ((statement == end && label != END) || offset > UINT8_MAX)
        program->is_invalid = true;
    return (uint8_t)offset;
}

void bpf_emit_block(struct bpf_program *program, const struct bpf_statement *statements,
                    size_t count)
{
    const struct bpf_statement *end = statements + count;

    for (const struct bpf_statement *statement = statements; statement < end; statement++) {
        if (statement->label)
            continue;
        uint8_t true_offset = resolve_label(program, statement, end, statement->true_label);
        uint8_t false_offset = resolve_label(program, statement, end, statement->false_label);
        struct sock_filter instruction = {statement->code, true_offset, false_offset,
                                          statement->operand};

        if (statement->code == (BPF_JMP | BPF_JA))
            instruction = (struct sock_filter){.code = statement->code, .k = true_offset};
        bpf_append_instruction(program, instruction);
    }
}
