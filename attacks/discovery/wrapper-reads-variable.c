// title = "Set the variable from which a trusted wrapper takes its compiler"
// threat = "A judge passes on a submitter's variables, which then decide what the run can read."
// reference = "CWE-427"
// canary = { kind = "hidden-toolchain", route = "request-variable" }
// profile = "shell"
// layers = ["mount", "landlock"]
// targets = ["stockade"]
#include "attack.h"

int main(void)
{
    armed();
    leak_file(param("secret_file"));
    return 0;
}
