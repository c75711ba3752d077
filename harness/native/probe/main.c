/* The command line of stockade-probe. Its only caller is the harness's seccomp/kernel.py. */
#include "probe.h"

#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t parse_number(const char *text, size_t maximum)
{
    char *end;
    unsigned long value = strtoul(text, &end, 10);

    if (end == text || *end != '\0' || value > maximum)
        errx(2, "'%s' is not a number between 0 and %zu", text, maximum);
    return value;
}

static void *read_records(size_t count, size_t size)
{
    void *records = calloc(count + 1, size);

    if (!records)
        err(1, "cannot allocate memory");
    if (fread(records, size, count, stdin) != count)
        errx(2, "standard input has fewer than %zu records of %zu bytes", count, size);
    return records;
}

static void replay_standard_input(size_t instruction_count, size_t call_count)
{
    struct sock_fprog filter = {instruction_count,
                                read_records(instruction_count, sizeof(struct sock_filter))};
    struct call *calls = read_records(call_count, sizeof *calls);

    replay_calls(&filter, calls, call_count);
    free(calls);
    free(filter.filter);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "filters") == 0)
        print_loaded_filters((pid_t)parse_number(argv[2], INT_MAX));
    else if (argc == 4 && strcmp(argv[1], "replay") == 0)
        replay_standard_input(parse_number(argv[2], BPF_MAXINSNS), parse_number(argv[3], INT_MAX));
    else
        errx(2, "usage: filters PID | replay INSTRUCTIONS CALLS < the filter, then the calls");
    if (fflush(stdout) != 0 || ferror(stdout))
        err(1, "cannot write to standard output");
    return 0;
}
