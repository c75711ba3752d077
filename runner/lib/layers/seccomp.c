#include "lib/layers/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/error.h"
#include "lib/child/exec.h"
#include "lib/layers/bpf_assembler.h"

#ifdef __x86_64__
static constexpr uint32_t NATIVE_ARCH = AUDIT_ARCH_X86_64;
#else
static constexpr uint32_t NATIVE_ARCH = AUDIT_ARCH_AARCH64;
#endif

/* An upper bound on the instructions that this file adds to a profile's filter. */
static constexpr size_t MAX_ADDED_INSTRUCTIONS = 128;

/* fchmodat2 is newer than the oldest supported headers. Since Linux 5.1, new calls have the same
 * numbers on every architecture. */
static constexpr uint32_t SYSCALL_FCHMODAT2 = SYS_set_mempolicy_home_node + 2;

/* The data bits let the audit distinguish this notification from a forbidden call. */
static constexpr uint32_t NOTIFY_OVERSIZED_ALLOCATION = SECCOMP_RET_USER_NOTIF | 1;

#define LOAD_ARCH LOAD(offsetof(struct seccomp_data, arch))
#define LOAD_NUMBER LOAD(offsetof(struct seccomp_data, nr))
/* The lower and upper 32 bits of an argument. */
#define LOAD_LOW(index) LOAD(offsetof(struct seccomp_data, args) + sizeof(uint64_t) * (index))
#define LOAD_HIGH(index) LOAD(offsetof(struct seccomp_data, args) + sizeof(uint64_t) * (index) + 4)
#define RETURN_ERRNO(error_number) RETURN(SECCOMP_RET_ERRNO | (error_number))

/* clang-format off */

/* ---- Before the profile's filter ---- */

static void emit_launcher_exec_check(struct bpf_program *program)
{
    BPF_EMIT(program,
        LOAD_NUMBER,
        JUMP_IF(BPF_JEQ, SYS_execve, NEXT, END),
        LOAD_HIGH(5),
        JUMP_IF(BPF_JEQ, LAUNCHER_EXEC_MARKER, NEXT, END),
        RETURN(SECCOMP_RET_USER_NOTIF));
}

/* Replaces the profile's filter without the seccomp layer. The checks below know only the numbers
 * of native calls. */
static void emit_native_abi_check(struct bpf_program *program)
{
    enum { DENY = FIRST_LABEL };

    BPF_EMIT(program,
        LOAD_ARCH,
        JUMP_IF(BPF_JEQ, NATIVE_ARCH, NEXT, DENY),
        LOAD_NUMBER,
        JUMP_IF(BPF_JGE, X32_SYSCALL_BIT, DENY, END),
    LABEL(DENY),
        RETURN_ERRNO(ENOSYS));
}

/* ---- After the profile's filter has allowed the call ----
 *
 * Each block expects the call's number in the accumulator. Except for the last one,
 * emit_allocation_check, it either returns or leaves the accumulator unchanged. */

static void emit_denial(struct bpf_program *program, uint32_t syscall_number, uint32_t error_number)
{
    BPF_EMIT(program,
        JUMP_IF(BPF_JEQ, syscall_number, NEXT, END),
        RETURN_ERRNO(error_number));
}

static void emit_set_id_check(struct bpf_program *program, uint32_t syscall_number,
                              unsigned mode_index)
{
    enum { ALLOW = FIRST_LABEL };

    BPF_EMIT(program,
        JUMP_IF(BPF_JEQ, syscall_number, NEXT, END),
        LOAD_LOW(mode_index),
        JUMP_IF(BPF_JSET, S_ISUID | S_ISGID, NEXT, ALLOW),
        RETURN_ERRNO(EPERM),
    LABEL(ALLOW),
        RETURN(SECCOMP_RET_ALLOW));
}

/* The mode follows the flags. It is undefined unless the flags create a file. */
static void emit_open_set_id_check(struct bpf_program *program, uint32_t syscall_number,
                                   unsigned flags_index)
{
    enum { ALLOW = FIRST_LABEL };

    BPF_EMIT(program,
        JUMP_IF(BPF_JEQ, syscall_number, NEXT, END),
        LOAD_LOW(flags_index),
        JUMP_IF(BPF_JSET, O_CREAT | (O_TMPFILE & ~O_DIRECTORY), NEXT, ALLOW),
        LOAD_LOW(flags_index + 1),
        JUMP_IF(BPF_JSET, S_ISUID | S_ISGID, NEXT, ALLOW),
        RETURN_ERRNO(EPERM),
    LABEL(ALLOW),
        RETURN(SECCOMP_RET_ALLOW));
}

/* Keeps RLIMIT_CORE at the value that child/layers/rlimit.c sets. Programs lower it to prevent core
 * dumps, which are already disabled, and some abort if that fails. The call therefore reports
 * success without effect, unless it must also return the old limit. */
static void emit_core_limit_check(struct bpf_program *program)
{
    enum { SETS_LIMIT = FIRST_LABEL, DENY, ALLOW };

    BPF_EMIT(program, /* setrlimit(resource, new_limit) */
        JUMP_IF(BPF_JEQ, SYS_setrlimit, NEXT, END),
        LOAD_LOW(0),
        JUMP_IF(BPF_JEQ, RLIMIT_CORE, NEXT, ALLOW),
        RETURN_ERRNO(0),
    LABEL(ALLOW),
        RETURN(SECCOMP_RET_ALLOW));

    BPF_EMIT(program, /* prlimit64(pid, resource, new_limit, old_limit) */
        JUMP_IF(BPF_JEQ, SYS_prlimit64, NEXT, END),
        LOAD_LOW(1),
        JUMP_IF(BPF_JEQ, RLIMIT_CORE, NEXT, ALLOW),
        LOAD_LOW(2),
        JUMP_IF(BPF_JEQ, 0, NEXT, SETS_LIMIT),
        LOAD_HIGH(2),
        JUMP_IF(BPF_JEQ, 0, ALLOW, SETS_LIMIT),
    LABEL(SETS_LIMIT),
        LOAD_LOW(3),
        JUMP_IF(BPF_JEQ, 0, NEXT, DENY),
        LOAD_HIGH(3),
        JUMP_IF(BPF_JEQ, 0, NEXT, DENY),
        RETURN_ERRNO(0),
    LABEL(DENY),
        RETURN_ERRNO(EPERM),
    LABEL(ALLOW),
        RETURN(SECCOMP_RET_ALLOW));
}

/* The kernel rejects an allocation larger than the host's memory without recording it, and the
 * program then fails in an arbitrary way. The supervisor rejects it instead, so that the verdict
 * can be memory-limit. */
static void emit_allocation_check(struct bpf_program *program, uint64_t host_memory_bytes)
{
    enum { CHECK_MMAP = FIRST_LABEL, COMPARE_SIZE, NOTIFY };
    uint32_t limit_high = (uint32_t)(host_memory_bytes >> 32);
    uint32_t limit_low = (uint32_t)host_memory_bytes;

    BPF_EMIT(program,
        /* mremap(address, old_size, new_size, flags) */
        JUMP_IF(BPF_JEQ, SYS_mremap, NEXT, CHECK_MMAP),
        LOAD_LOW(2),
        COPY_A_TO_X,
        LOAD_HIGH(2),
        JUMP(COMPARE_SIZE),
    LABEL(CHECK_MMAP), /* mmap(address, size, protection, flags) */
        JUMP_IF(BPF_JEQ, SYS_mmap, NEXT, END),
        LOAD_LOW(2),
        JUMP_IF(BPF_JSET, PROT_WRITE, NEXT, END),
        LOAD_LOW(3),
        JUMP_IF(BPF_JSET, MAP_NORESERVE, END, NEXT),
        JUMP_IF(BPF_JSET, MAP_ANONYMOUS, NEXT, END),
        LOAD_LOW(1),
        COPY_A_TO_X,
        LOAD_HIGH(1),
    LABEL(COMPARE_SIZE), /* A holds the upper half of the size, and X the lower half. */
        JUMP_IF(BPF_JGT, limit_high, NOTIFY, NEXT),
        JUMP_IF(BPF_JEQ, limit_high, NEXT, END),
        COPY_X_TO_A,
        JUMP_IF(BPF_JGT, limit_low, NOTIFY, END),
    LABEL(NOTIFY),
        RETURN(NOTIFY_OVERSIZED_ALLOCATION));
}

/* clang-format on */

/* A file created in a writable mapping belongs to the caller, often root, and outlives the run. */
static void emit_host_write_guard(struct bpf_program *program, enum host_write_guard guard)
{
    if (guard == GUARD_SET_ID_AND_SPECIAL_FILES) {
        emit_denial(program, SYS_symlinkat, EPERM);
        emit_denial(program, SYS_mknodat, EPERM);
        emit_denial(program, SYS_bind, EPERM);
#ifdef SYS_symlink
        emit_denial(program, SYS_symlink, EPERM);
        emit_denial(program, SYS_mknod, EPERM);
#endif
    }
    /* A filter cannot read the mode that these two pass in memory. */
    emit_denial(program, SYS_openat2, ENOSYS);
    emit_denial(program, SYS_io_uring_setup, ENOSYS);
    /* This can allocate disk space beyond RLIMIT_FSIZE. */
    emit_denial(program, SYS_fallocate, EOPNOTSUPP);
    emit_open_set_id_check(program, SYS_openat, 2);
    emit_set_id_check(program, SYS_fchmod, 1);
    emit_set_id_check(program, SYS_fchmodat, 2);
    emit_set_id_check(program, SYSCALL_FCHMODAT2, 2);
    emit_set_id_check(program, SYS_mknodat, 2);
#ifdef SYS_open
    emit_open_set_id_check(program, SYS_open, 1);
    emit_set_id_check(program, SYS_creat, 1);
    emit_set_id_check(program, SYS_chmod, 1);
    emit_set_id_check(program, SYS_mknod, 1);
#endif
}

/* Copies the profile's filter. "Kill" becomes a notification, and "allow" a jump to its end. */
static void emit_profile_filter(struct bpf_program *program, const struct stockade_profile *profile)
{
    for (size_t i = 0; i < profile->filter_length; i++) {
        struct sock_filter instruction = profile->filter[i];
        bool is_return = instruction.code == (BPF_RET | BPF_K);
        uint32_t remaining_count = (uint32_t)(profile->filter_length - i - 1);

        if (is_return && instruction.k == SECCOMP_RET_KILL_PROCESS)
            instruction.k = SECCOMP_RET_USER_NOTIF;
        else if (is_return && instruction.k == SECCOMP_RET_ALLOW)
            instruction = (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, remaining_count);
        bpf_append_instruction(program, instruction);
    }
}

bool seccomp_build_filter(struct sandbox_config *config, const struct stockade_profile *profile,
                          enum host_write_guard guard, uint64_t host_memory_bytes,
                          struct stockade_error *error)
{
    bool has_seccomp = config_has_layer(config, STOCKADE_LAYER_SECCOMP);
    size_t profile_length = has_seccomp ? profile->filter_length : 0;
    struct bpf_program program = {.capacity = profile_length + MAX_ADDED_INSTRUCTIONS};

    if (!has_seccomp && guard == GUARD_NONE)
        return true;
    if (program.capacity > BPF_MAXINSNS)
        return error_set(error, "the filter of profile %s has %zu instructions; the maximum is %zu",
                         profile->name, profile_length, BPF_MAXINSNS - MAX_ADDED_INSTRUCTIONS);
    program.instructions = malloc(program.capacity * sizeof *program.instructions);
    if (!program.instructions)
        return error_set_errno(error, "cannot allocate the seccomp filter");

    if (has_seccomp) {
        emit_launcher_exec_check(&program);
        emit_profile_filter(&program, profile);
    } else {
        emit_native_abi_check(&program);
    }
    BPF_EMIT(&program, LOAD_NUMBER);
    if (guard != GUARD_NONE)
        emit_host_write_guard(&program, guard);
    if (has_seccomp && config_has_layer(config, STOCKADE_LAYER_RLIMIT))
        emit_core_limit_check(&program);
    if (has_seccomp)
        emit_allocation_check(&program, host_memory_bytes);
    BPF_EMIT(&program, RETURN(SECCOMP_RET_ALLOW));

    config->seccomp_filter = (struct sock_fprog){(uint16_t)program.length, program.instructions};
    return !program.is_invalid ||
           error_set(error, "cannot assemble the seccomp filter of profile %s", profile->name);
}
