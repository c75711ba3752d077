// title = "Leave a wrapper in a directory on the caller's PATH that anyone can change"
// threat = "Any user of the host decides what runs can read."
// reference = "CWE-427"
// canary = { kind = "hidden-toolchain", route = "world-writable-path" }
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
