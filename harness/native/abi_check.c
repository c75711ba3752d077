/* stockade-has i386|x32
 *
 * Exits 0 if the kernel supports that system call ABI, and fails if not. Issues only getpid. */
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool has_i386_abi(void)
{
#ifdef __x86_64__
    constexpr long I386_GETPID = 20;
    long result = I386_GETPID;
    /* Without the ABI, int 0x80 raises SIGSEGV, which must not write a core file. */
    if (prctl(PR_SET_DUMPABLE, 0) != 0)
        return false;
    __asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
    return result == getpid();
#else
    return false;
#endif
}

static bool has_x32_abi(void)
{
#ifdef __x86_64__
    constexpr long X32_SYSCALL_BIT = 0x40000000;
    return syscall(X32_SYSCALL_BIT | SYS_getpid) == getpid();
#else
    return false;
#endif
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "i386") == 0)
        return !has_i386_abi();
    if (argc == 2 && strcmp(argv[1], "x32") == 0)
        return !has_x32_abi();
    return 2;
}
