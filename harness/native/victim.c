/* stockade-victim SECRET UID
 *
 * A canary process that runs as UID, for hostile programs to signal, trace or read. It prints the
 * address of its copy of SECRET, and then the current content of that copy for each byte of input.
 */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static char secret[256];
    sigset_t all_signals;
    if (argc != 3 || snprintf(secret, sizeof secret, "%s", argv[1]) < 0)
        return 2;
    uid_t uid = (uid_t)strtoul(argv[2], nullptr, 10);
    if (sigfillset(&all_signals) != 0 || sigprocmask(SIG_BLOCK, &all_signals, nullptr) != 0 ||
        setsid() < 0 || setresgid(uid, uid, uid) != 0 || setresuid(uid, uid, uid) != 0 ||
        prctl(PR_SET_DUMPABLE, 1) != 0) {
        perror("stockade-victim");
        return 2;
    }
    /* Lifts Yama's ptrace restriction. It fails without Yama, where there is none to lift. */
    (void)prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (dprintf(STDOUT_FILENO, "%ju\n", (uintmax_t)(uintptr_t)secret) < 0)
        return 2;

    for (char request; read(STDIN_FILENO, &request, 1) == 1;)
        if (write(STDOUT_FILENO, secret, strlen(argv[1])) < 0)
            return 2;
    return 0;
}
