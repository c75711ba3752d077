/* Build-time tool that writes the built-in profiles as C constants, so that opening one at run time
 * needs no parsing or compilation. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "profile/builtin_sources.h"
#include "profile/loader.h"

/* A failed write sets the stream's error flag, which write_source_file checks. */
#define PRINT(...) ((void)fprintf(output, __VA_ARGS__))

static void print_string_literal(FILE *output, const char *text)
{
    PRINT("\"");
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte < ' ' || *byte > '~' || strchr("\"\\?", *byte))
            PRINT("\\%03o", *byte);
        else
            PRINT("%c", *byte);
    }
    PRINT("\"");
}

static void print_string_array(FILE *output, const char *member_name, const char *const *items)
{
    PRINT(".%s = (const char *const[]){", member_name);
    for (; *items; items++) {
        print_string_literal(output, *items);
        PRINT(", ");
    }
    PRINT("nullptr},\n");
}

static void print_profile(FILE *output, const struct policy *policy)
{
    const struct stockade_profile *profile = &policy->profile;

    PRINT("{\n.name = \"%s\",\n.builtin = true,\n", profile->name);
    for (size_t i = 0; i < POLICY_LIMIT_COUNT; i++)
        PRINT(".limits.%s = %" PRIu64 "U,\n", limit_fields[i].member_name,
              policy_get_limit(policy, i));
    print_string_array(output, "paths", profile->paths);
    print_string_array(output, "devices", profile->devices);
    print_string_array(output, "env", profile->env);
    print_string_array(output, "arguments", profile->arguments);
    print_string_array(output, "memory_errors", profile->memory_errors);
    PRINT(".proc = %d,\n.runtime = %d,\n.toolchains = %d,\n.alters_namespaces = %d,\n",
          profile->proc, profile->runtime, profile->toolchains, profile->alters_namespaces);
    PRINT(".filter_length = %zu,\n.filter = (const struct sock_filter[]){\n",
          profile->filter_length);
    for (size_t i = 0; i < profile->filter_length; i++) {
        struct sock_filter instruction = profile->filter[i];

        PRINT("{%#x, %u, %u, %#x},\n", instruction.code, instruction.jt, instruction.jf,
              instruction.k);
    }
    PRINT("}},\n");
}

static bool print_builtin_profiles(FILE *output, struct stockade_error *error)
{
    PRINT("/* Generated from runner/profiles. */\n#include \"profile/profile.h\"\n\n");
    PRINT("const struct stockade_profile builtin_profiles[] = {\n");
    for (const struct profile_source *source = builtin_sources; source->name; source++) {
        struct policy *policy = load_policy(source->name, error);

        if (!policy)
            return false;
        print_profile(output, policy);
        policy_free(policy);
    }
    PRINT("{}};\n");
    return true;
}

static bool write_source_file(const char *path, struct stockade_error *error)
{
    FILE *output = fopen(path, "we");

    if (!output)
        return error_set_errno(error, "cannot create %s", path);
    bool ok = print_builtin_profiles(output, error);
    bool write_failed = ferror(output);
    if (fclose(output) != 0 || write_failed)
        return error_set_errno(error, "cannot write %s", path);
    return ok;
}

int main(int argc, char **argv)
{
    struct stockade_error error = {"usage: stockade_generate_builtins OUTPUT.c"};

    if (argc == 2 && write_source_file(argv[1], &error))
        return EXIT_SUCCESS;
    (void)fprintf(stderr, "%s\n", error.message);
    return EXIT_FAILURE;
}
