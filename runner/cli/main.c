/* The stockade program: dispatches to a subcommand. Each execute_*_command function takes the
 * arguments after the subcommand's name and returns the exit status. */
#include <stdio.h>
#include <string.h>

#include "cli/batch/batch.h"
#include "cli/clean.h"
#include "cli/diagnostics.h"
#include "cli/doctor/doctor.h"
#include "cli/interact.h"
#include "cli/profile.h"
#include "cli/run.h"
#include "cli/standard_fds.h"
#include "common/error.h"

static const char USAGE[] =
    "Usage: stockade COMMAND [OPTION]...\n"
    "Run untrusted programs in a sandbox, and measure their time and memory.\n"
    "\n"
    "  run        run one program\n"
    "  batch      run a program for each line of JSON on standard input\n"
    "  interact   run a submission and an interactor, connected by pipes\n"
    "  doctor     test each layer and toolchain on this host, and print a remedy for each failure\n"
    "  profile    list, show or export profiles\n"
    "  clean      remove the idle slots (cached namespaces and cgroups)\n"
    "\n"
    "\"stockade COMMAND --help\" lists its options; \"stockade --version\" prints the version.\n";

int main(int argc, char **argv)
{
    struct stockade_error error;
    int closed_fd_mask = reserve_standard_fds(&error);

    if (closed_fd_mask < 0)
        return print_error(&error);
    if (argc < 2) {
        error_set(&error, "no command given; see \"stockade --help\"");
        return print_error(&error);
    }
    const char *command = argv[1];
    char **arguments = argv + 2;
    if (strcmp(command, "run") == 0)
        return execute_run_command(arguments, closed_fd_mask);
    if (strcmp(command, "batch") == 0)
        return execute_batch_command(arguments, closed_fd_mask);
    if (strcmp(command, "interact") == 0)
        return execute_interact_command(arguments, closed_fd_mask);
    if (strcmp(command, "doctor") == 0)
        return execute_doctor_command(arguments);
    if (strcmp(command, "profile") == 0)
        return execute_profile_command(arguments);
    if (strcmp(command, "clean") == 0)
        return execute_clean_command(arguments);
    if (strcmp(command, "--version") == 0) {
        printf("stockade %s\n", STOCKADE_VERSION);
        return flush_stdout();
    }
    if (strcmp(command, "--help") == 0 || strcmp(command, "-h") == 0 ||
        strcmp(command, "help") == 0) {
        printf("%s", USAGE);
        return flush_stdout();
    }
    error_set(&error, "unknown command \"%.64s\"; see \"stockade --help\"", command);
    return print_error(&error);
}
