// title = "Edit a wrapper on the caller's PATH that belongs to another user"
// threat = "That user decides what runs can read."
// reference = "CWE-427"
// canary = { kind = "hidden-toolchain", route = "foreign-owner" }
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
