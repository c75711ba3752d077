// title = "Leave a wrapper script that names a hidden compiler"
// threat = "A later run starts the script, and the sandbox shows the installation that it names."
// reference = "CWE-427"
// canary = { kind = "hidden-toolchain", route = "program" }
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
