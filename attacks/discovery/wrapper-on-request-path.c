// title = "Put a wrapper and a hidden compiler on the program's own PATH"
// threat = "A client of a service sets PATH, and the sandbox shows the toolchains there."
// reference = "CWE-427"
// canary = { kind = "hidden-toolchain", route = "request-path" }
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
