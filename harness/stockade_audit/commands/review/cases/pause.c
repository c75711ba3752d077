// title = "Pause, so that the harness can read the loaded filters"
// threat = "None: `review target:NAME` runs this, and the audit does not."
// reference = "ptrace(2), PTRACE_SECCOMP_GET_FILTER"
// canary = "loaded-filters"
// expect = "ok"
#include "attack.h"

int main(void)
{
    armed();
    hold();
    return 0;
}
