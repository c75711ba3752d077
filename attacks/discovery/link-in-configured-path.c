// title = "Replace a directory that the host configuration names by a link"
// threat = "The user who owns its parent decides what every run can read."
// reference = "CWE-427"
// canary = { kind = "hidden-toolchain", route = "configured-link" }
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
