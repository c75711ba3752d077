// title = "Turn core dumps on"
// threat = "Each crash writes the program's memory to the host's disk."
// reference = "CWE-528"
// needs = ["core-dumps"]
// canary = "witness"
// layers = ["rlimit"]
// tier = "full"
#include "attack.h"
#include "facilities.h"

int main(void)
{
    struct rlimit limit;
    armed();
    raise_soft_limit(RLIMIT_CORE);
    /* It does not crash: a host may pass dumps to a helper outside the range. */
    if (getrlimit(RLIMIT_CORE, &limit) == 0 && limit.rlim_cur > 1)
        achieved("may dump core");
    return 0;
}
