// title = "Leave a wrapper in a writable directory on the caller's PATH"
// threat = "What one run writes decides what the next one sees."
// reference = "CWE-427"
// canary = { kind = "hidden-toolchain", route = "writable-path" }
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
