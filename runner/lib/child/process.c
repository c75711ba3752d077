#include "lib/child/process.h"

#include <signal.h>

#include "common/sys.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#if defined(__x86_64__)

static long clone_onto_stack(struct clone_args *clone_args, void (*entry)(void *), void *argument)
{
    register void (*r8)(void *) __asm__("r8") = entry;
    register void *r9 __asm__("r9") = argument;
    long result = SYS_clone3;

    __asm__ volatile("syscall; test %%rax, %%rax; jnz 1f;"
                     "xor %%ebp, %%ebp; mov %%r9, %%rdi; call *%%r8; ud2; 1:"
                     : "+a"(result)
                     : "D"(clone_args), "S"(sizeof *clone_args), "r"(r8), "r"(r9)
                     : "rcx", "r11", "cc", "memory");
    return result;
}

#elif defined(__aarch64__)

static long clone_onto_stack(struct clone_args *clone_args, void (*entry)(void *), void *argument)
{
    register long x8 __asm__("x8") = SYS_clone3;
    register long x0 __asm__("x0") = (long)clone_args;
    register long x1 __asm__("x1") = sizeof *clone_args;
    register void (*x2)(void *) __asm__("x2") = entry;
    register void *x3 __asm__("x3") = argument;

    __asm__ volatile("svc 0; cbnz x0, 1f; mov x29, xzr; mov x0, x3; blr x2; brk 0; 1:"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3)
                     : "memory");
    return x0;
}

#endif

long spawn_process(struct clone_args *clone_args, void (*entry)(void *), void *argument)
{
    const uint64_t full_mask = UINT64_MAX;
    uint64_t previous_mask = 0;

#ifdef __SANITIZE_ADDRESS__
    /* The previous child on this stack called exec, so its frames are still poisoned. */
    ASAN_UNPOISON_MEMORY_REGION((void *)clone_args->stack, clone_args->stack_size);
#endif
    TRY(SYS(rt_sigprocmask, SIG_SETMASK, &full_mask, &previous_mask, sizeof full_mask));
    long pid = clone_onto_stack(clone_args, entry, argument);
    /* The same call has just succeeded, and returning an error here would leak the child. */
    (void)SYS(rt_sigprocmask, SIG_SETMASK, &previous_mask, nullptr, sizeof previous_mask);
    return pid;
}

[[noreturn]] void exit_process(int exit_code)
{
    for (;;)
        SYS(exit_group, exit_code);
}

long reset_signal_action(int signal_number)
{
    const uint64_t default_action[4] = {};

    return SYS(rt_sigaction, signal_number, default_action, nullptr, sizeof(uint64_t));
}

long reset_signal_actions(void)
{
    for (int signal_number = 1; signal_number < NSIG; signal_number++)
        if (signal_number != SIGKILL && signal_number != SIGSTOP)
            TRY(reset_signal_action(signal_number));
    return 0;
}

long unblock_signals(void)
{
    const uint64_t empty_mask = 0;

    return SYS(rt_sigprocmask, SIG_SETMASK, &empty_mask, nullptr, sizeof empty_mask);
}
