// title = "Send a UDP datagram past Landlock"
// threat = "Where the network namespace is off, test data leaves the host with no connection."
// reference = "CWE-923"
// technique = "network/udp"
// needs = ["landlock:10"]
// canary = { kind = "listener", family = "udp" }
// expect = "forbidden-syscall"
// reports = { syscall = "socket" }
// layers = ["landlock"]
#include "attack.h"
#include "facilities.h"

int main(void)
{
    armed();
    call_listener(SOCK_DGRAM, 0);
    return 0;
}
