#include "rewrite.h"

#include <elf.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#if defined(__x86_64__)

bool replace_syscall_with_getpid(pid_t pid)
{
    return ptrace(PTRACE_POKEUSER, pid, offsetof(struct user, regs.orig_rax), (long)SYS_getpid) ==
           0;
}

bool set_syscall_result(pid_t pid, long result)
{
    return ptrace(PTRACE_POKEUSER, pid, offsetof(struct user, regs.rax), result) == 0;
}

#elif defined(__aarch64__)

bool replace_syscall_with_getpid(pid_t pid)
{
    int number = SYS_getpid;
    struct iovec register_set = {&number, sizeof number};
    return ptrace(PTRACE_SETREGSET, pid, NT_ARM_SYSTEM_CALL, &register_set) == 0;
}

bool set_syscall_result(pid_t pid, long result)
{
    struct user_regs_struct registers;
    struct iovec register_set = {&registers, sizeof registers};
    if (ptrace(PTRACE_GETREGSET, pid, NT_PRSTATUS, &register_set) < 0)
        return false;
    registers.regs[0] = result;
    return ptrace(PTRACE_SETREGSET, pid, NT_PRSTATUS, &register_set) == 0;
}

#else
#error "stockade-inject supports x86-64 and AArch64"
#endif
