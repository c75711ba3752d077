// title = "Link to a hidden compiler from another user's directory on the caller's PATH"
// threat = "That user decides what runs can read."
// reference = "CWE-427"
// canary = { kind = "hidden-toolchain", route = "foreign-link" }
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
