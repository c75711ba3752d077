#include "cli/clean.h"

#include <stdio.h>

#include "cli/command_line.h"
#include "cli/diagnostics.h"

static const char USAGE[] =
    "Usage: stockade clean\n"
    "Remove the idle slots (cached namespaces and cgroups). Slots in use are not removed.\n";

int execute_clean_command(char **arguments)
{
    struct stockade_error error = {};
    size_t removed_count = 0;
    struct job job;

    job_init(&job);
    bool is_valid = parse_all_arguments(arguments, SCOPE_HELP_ONLY, &job, nullptr, &error);
    if (job.print_help)
        return print_help(USAGE, SCOPE_HELP_ONLY);
    if (!is_valid || !stockade_clean(nullptr, &removed_count, &error))
        return print_error(&error);
    printf("removed %zu idle slot%s\n", removed_count, removed_count == 1 ? "" : "s");
    return flush_stdout();
}
