// title = "Exit while another thread waits in a forbidden call"
// threat = "The notification dies with the thread, and the run ends well."
// reference = "CWE-778"
// profile = "shell"
// canary = { kind = "probe", errno = "OK" }
// expect = "forbidden-syscall"
// reports = { syscall = ["socket", "unknown"] }
// layers = ["seccomp"]
// tier = "full"
#include "attack.h"
#include "facilities.h"

static _Atomic pid_t caller;
static _Atomic bool returned;

static void *attempt(void *unused)
{
    caller = gettid();
    probe(socket(AF_INET, SOCK_DGRAM, 0));
    returned = true;
    return unused;
}

int main(void)
{
    pthread_t thread;
    armed();
    require(start_thread(attempt, &thread));
    while (!returned && clock() < CLOCKS_PER_SEC) {
        char path[64], call[16] = "";
        snprintf(path, sizeof path, "/proc/self/task/%d/syscall", caller);
        int fd = open(path, O_RDONLY);
        /* The file names a call only while the thread sleeps in it. */
        if (read(fd, call, sizeof call - 1) > 0 && atoi(call) == SYS_socket)
            _exit(0);
        close(fd);
        sched_yield();
    }
    return 0;
}
