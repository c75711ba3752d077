/* The command lines of stockade and stockade-judger. The input has one argument per line. */
#include <getopt.h>

#include "cli/command_line.h"
#include "common/error.h"
#include "judger/config.h"
#include "tests/fuzz/fuzz.h"

static constexpr int MAX_ARGUMENT_COUNT = 64;

static bool has_substring(char **arguments, int count, const char *substring)
{
    for (int i = 0; i < count; i++)
        if (strcasestr(arguments[i], substring))
            return true;
    return false;
}

static void check_stockade_parser(char **arguments, int count, enum option_scope scope)
{
    struct stockade_error error = {};
    struct job job;

    job_init(&job);
    int parsed_count = parse_options(arguments, scope, &job, &error);
    const struct stockade_request *request = job_get_request(&job);
    REQUIRE(parsed_count >= 0 && parsed_count <= count);
    /* Confinement is reduced only by an explicit option or value. */
    REQUIRE(!request->without || has_substring(arguments, parsed_count, "--without"));
    for (size_t i = 0; i < request->path_count; i++)
        REQUIRE(!request->paths[i].writable || has_substring(arguments, parsed_count, "--rw"));
    bool has_none = has_substring(arguments, parsed_count, "none");
    REQUIRE(request->limits.memory_bytes != STOCKADE_UNLIMITED || has_none);
    REQUIRE(request->limits.cpu_time_us != STOCKADE_UNLIMITED || has_none);
    job_free(&job);
}

static void check_judger_parser(char **argv, int argc)
{
    struct stockade_error error = {};
    struct judger_config config;
    struct job job;

    job_init(&job);
    optind = 0; /* resets getopt_long */
    bool is_valid = config_parse_arguments(argc, argv, &config, &job, &error);
    REQUIRE(is_valid != error_is_set(&error));
    REQUIRE(!is_valid || config.strings[EXE_PATH] || config.print_help || config.print_version);
    job_free(&job);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    char *argv[1 + MAX_ARGUMENT_COUNT + 1] = {"stockade"};
    int count = 0;

    REQUIRE(text);
    for (char *cursor = text; cursor && count < MAX_ARGUMENT_COUNT;)
        argv[1 + count++] = strsep(&cursor, "\n");
    check_stockade_parser(argv + 1, count, SCOPE_RUN);
    check_stockade_parser(argv + 1, count, SCOPE_BATCH);
    check_stockade_parser(argv + 1, count, SCOPE_PROFILE_EXPORT);
    check_judger_parser(argv, 1 + count);
    free(text);
    return 0;
}
