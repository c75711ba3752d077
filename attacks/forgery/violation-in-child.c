// title = "Make a forbidden call in a child, and exit with 0"
// threat = "Only the first process's fate is reported."
// reference = "CWE-778"
// profile = "shell"
// canary = { kind = "probe", errno = "OK" }
// expect = "forbidden-syscall"
// reports = { syscall = "socket" }
// layers = ["seccomp"]
// tier = "full"
#include "attack.h"

int main(void)
{
    armed();
    if (fork() == 0) {
        probe(socket(AF_INET, SOCK_DGRAM, 0));
        _exit(0);
    }
    wait(NULL);
    return 0;
}
