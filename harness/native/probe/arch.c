/* Issues a system call through each ABI of the processor, and cancels one from the tracer. */
#include "probe.h"

#include <elf.h>
#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#if defined(__x86_64__)

static constexpr uint32_t NR_URETPROBE = 335;
static constexpr uint32_t NR_UPROBE = 336;

/* These two bypass every filter, so the tracer could not cancel them. */
bool is_exempt_from_seccomp(const struct call *call)
{
    return call->arch == AUDIT_ARCH_X86_64 &&
           (call->number == NR_URETPROBE || call->number == NR_UPROBE);
}

bool can_issue_call(const struct call *call)
{
    return call->arch == AUDIT_ARCH_X86_64 || call->arch == AUDIT_ARCH_I386;
}

static long issue_i386_call(const struct call *call)
{
    long result = call->number;

    /* The sixth argument goes in the frame pointer, which no constraint can name. */
    __asm__ volatile("mov %[last], %%r12; xchg %%r12, %%rbp; int $0x80; mov %%r12, %%rbp"
                     : "+a"(result)
                     : "b"(call->args[0]), "c"(call->args[1]), "d"(call->args[2]),
                       "S"(call->args[3]), "D"(call->args[4]), [last] "rm"(call->args[5])
                     : "r8", "r9", "r10", "r11", "r12", "memory", "cc");
    return (int)result;
}

long issue_call(const struct call *call)
{
    if (call->arch == AUDIT_ARCH_I386)
        return issue_i386_call(call);

    long result = call->number;
    register uint64_t r10 __asm__("r10") = call->args[3];
    register uint64_t r8 __asm__("r8") = call->args[4];
    register uint64_t r9 __asm__("r9") = call->args[5];

    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(call->args[0]), "S"(call->args[1]), "d"(call->args[2]), "r"(r10),
                       "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory", "cc");
    return result;
}

bool cancel_call(pid_t tracee_pid)
{
    return ptrace(PTRACE_POKEUSER, tracee_pid, offsetof(struct user, regs.orig_rax), -1L) == 0;
}

#elif defined(__aarch64__)

bool is_exempt_from_seccomp(const struct call *)
{
    return false;
}

/* A 64-bit process cannot use the 32-bit ABI. */
bool can_issue_call(const struct call *call)
{
    return call->arch == AUDIT_ARCH_AARCH64;
}

long issue_call(const struct call *call)
{
    register uint64_t x8 __asm__("x8") = call->number;
    register uint64_t x0 __asm__("x0") = call->args[0];
    register uint64_t x1 __asm__("x1") = call->args[1];
    register uint64_t x2 __asm__("x2") = call->args[2];
    register uint64_t x3 __asm__("x3") = call->args[3];
    register uint64_t x4 __asm__("x4") = call->args[4];
    register uint64_t x5 __asm__("x5") = call->args[5];

    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory", "cc");
    return (long)x0;
}

bool cancel_call(pid_t tracee_pid)
{
    int invalid_number = -1;
    struct iovec number = {&invalid_number, sizeof invalid_number};

    return ptrace(PTRACE_SETREGSET, tracee_pid, NT_ARM_SYSTEM_CALL, &number) == 0;
}

#else
#error "stockade-probe supports x86-64 and aarch64"
#endif
