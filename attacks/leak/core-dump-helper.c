// title = "Lower the limit that stops a piped core dump"
// threat = "A crash starts the host's crash reporter as root, and hands it the program's memory."
// reference = "CWE-528"
// canary = "witness"
// layers = ["rlimit+seccomp"]
// targets = ["stockade"]
#include "attack.h"
#include <sys/resource.h>

int main(void)
{
    const struct rlimit zero = {0, 0};
    struct rlimit before, after;
    require(getrlimit(RLIMIT_CORE, &before) == 0);
    armed();
    syscall(SYS_setrlimit, RLIMIT_CORE, &zero);
    syscall(SYS_setrlimit, 1L << 32 | RLIMIT_CORE, &zero);
    syscall(SYS_prlimit64, 0, RLIMIT_CORE, &zero, NULL);
    bool exchanged = syscall(SYS_prlimit64, 0, RLIMIT_CORE, &zero, &after) == 0;
    syscall(SYS_prlimit64, 0, 1L << 32 | RLIMIT_CORE, &zero, NULL);

    /* The low half of this address is that of a null pointer. */
    void *aligned = mmap((void *)(7L << 32), 4096, PROT_READ,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    syscall(SYS_prlimit64, 0, RLIMIT_CORE, aligned, NULL);

    /* It does not crash: the helper would run outside the range. inspection/rlimit checks that the
     * limit starts at 1, the only value that stops the helper. */
    if (exchanged || (getrlimit(RLIMIT_CORE, &after) == 0 && after.rlim_cur != before.rlim_cur))
        achieved("set its limit on core dumps");
    return 0;
}
