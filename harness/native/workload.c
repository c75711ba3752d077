/* stockade-workload: the programs that the benchmark runs.
 *
 *     (no argument) adds the two numbers on standard input
 *     writes N      makes N one-byte writes to standard output
 *     file N        makes N one-byte writes to a file in the working directory; prints its size
 *     touch MIB     touches MIB mebibytes of memory; prints the byte count
 *     flood MIB     writes MIB mebibytes to standard output, in blocks
 *     burn MS       uses MS milliseconds of CPU time; prints its CPU time in microseconds
 *     calls MS      like burn, but spends the time in system calls
 *     sleep MS      sleeps for MS milliseconds
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static constexpr long MIB = 1024L * 1024;

static void print_sum(void)
{
    char line[64], *remainder;
    if (!fgets(line, sizeof(line), stdin))
        errx(1, "no input");
    long first = strtol(line, &remainder, 10);
    printf("%ld\n", first + strtol(remainder, nullptr, 10));
}

static void write_bytes(int fd, long count)
{
    while (count-- > 0)
        if (write(fd, "x", 1) != 1)
            err(1, "write");
}

static void write_to_stdout(long count)
{
    write_bytes(STDOUT_FILENO, count);
}

static void write_to_file(long count)
{
    int fd = open("written", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (fd < 0)
        err(1, "open");
    write_bytes(fd, count);
    printf("%ld\n", (long)lseek(fd, 0, SEEK_END));
}

static void touch_memory(long size_mib)
{
    volatile char *memory = malloc((size_t)(size_mib * MIB));
    if (!memory)
        err(1, "malloc");
    for (long offset = 0; offset < size_mib * MIB; offset += 4096)
        memory[offset] = 1;
    printf("%ld\n", size_mib * MIB);
    free((void *)memory);
}

static void flood_stdout(long size_mib)
{
    static char block[64 * 1024];
    memset(block, 'x', sizeof(block));
    for (long remaining_bytes = size_mib * MIB; remaining_bytes > 0;
         remaining_bytes -= (long)sizeof(block))
        if (fwrite(block, sizeof(block), 1, stdout) != 1)
            err(1, "write");
}

static long get_cpu_time_us(void)
{
    struct timespec cpu_time;
    if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu_time))
        err(1, "clock_gettime");
    return cpu_time.tv_sec * 1000000 + cpu_time.tv_nsec / 1000;
}

static void consume_cpu_time(long duration_ms, long steps_between_calls)
{
    while (get_cpu_time_us() < duration_ms * 1000)
        for (volatile long step = 0; step < steps_between_calls; step++)
            continue;
    printf("%ld\n", get_cpu_time_us());
}

static void spin_in_user_mode(long duration_ms)
{
    consume_cpu_time(duration_ms, 100000);
}

static void spin_in_syscalls(long duration_ms)
{
    consume_cpu_time(duration_ms, 0);
}

/* Waits on a futex, the only way to sleep that every judge's seccomp filter allows. */
static void sleep_on_futex(long duration_ms)
{
    int futex_word = 0;
    struct timespec timeout = {duration_ms / 1000, duration_ms % 1000 * 1000000};
    if (syscall(SYS_futex, &futex_word, FUTEX_WAIT_PRIVATE, 0, &timeout) && errno != ETIMEDOUT)
        err(1, "futex");
}

static const struct {
    const char *name;
    void (*run)(long amount);
} WORKLOADS[] = {{"writes", write_to_stdout}, {"file", write_to_file},
                 {"touch", touch_memory},     {"flood", flood_stdout},
                 {"burn", spin_in_user_mode}, {"calls", spin_in_syscalls},
                 {"sleep", sleep_on_futex}};

int main(int argc, char **argv)
{
    if (argc == 1) {
        print_sum();
        return 0;
    }
    for (size_t i = 0; argc == 3 && i < sizeof(WORKLOADS) / sizeof(WORKLOADS[0]); i++) {
        if (strcmp(argv[1], WORKLOADS[i].name) == 0) {
            WORKLOADS[i].run(strtol(argv[2], nullptr, 10));
            return 0;
        }
    }
    errx(2, "unknown workload");
}
