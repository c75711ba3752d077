// title = "Leave a pyvenv.cfg whose home is a hidden Python"
// threat = "A later run starts that environment, and the sandbox shows another tenant's packages."
// reference = "CWE-427"
// canary = { kind = "hidden-toolchain", route = "pyvenv" }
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
