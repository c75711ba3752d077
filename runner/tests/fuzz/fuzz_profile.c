/* Fuzzes the profile parser. Each input is either rejected with an error message, or its YAML
 * export parses to an identical profile. */
#include <sys/mman.h>
#include <unistd.h>

#include "profile/profile.h"
#include "tests/fuzz/fuzz.h"

struct memory_file {
    int fd;
    char path[32];
};

static struct memory_file create_memory_file(void)
{
    struct memory_file file = {.fd = memfd_create("profile", MFD_CLOEXEC)};

    REQUIRE(file.fd >= 0);
    (void)snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

static bool has_same_strings(const char *const *first, const char *const *second)
{
    for (; *first && *second && strcmp(*first, *second) == 0; first++)
        second++;
    return !*first && !*second;
}

static void check_round_trip(const stockade_profile *first, const char *path)
{
    struct stockade_error error = {""};
    struct memory_file exported_file = create_memory_file();

    REQUIRE(stockade_profile_export(path, STOCKADE_EXPORT_YAML, exported_file.fd, &error));
    stockade_profile *second = stockade_profile_open(exported_file.path, &error);
    if (!second)
        (void)fprintf(stderr, "%s\n", error.message);
    REQUIRE(second && first->filter_length == second->filter_length);
    REQUIRE(!memcmp(first->filter, second->filter, first->filter_length * sizeof *first->filter));
    REQUIRE(!memcmp(&first->limits, &second->limits, sizeof first->limits));
    REQUIRE(has_same_strings(first->paths, second->paths) &&
            has_same_strings(first->devices, second->devices));
    REQUIRE(has_same_strings(first->env, second->env) &&
            has_same_strings(first->arguments, second->arguments));
    REQUIRE(first->proc == second->proc && first->runtime == second->runtime &&
            first->toolchains == second->toolchains);
    stockade_profile_close(second);
    (void)close(exported_file.fd);
}

/* Such inputs are skipped, because "extends" can name any file on the host. */
static bool can_extend_file(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    bool can_extend = false;

    REQUIRE(text);
    for (const char *match = text; !can_extend && (match = strcasestr(match, "extends")); match++)
        can_extend = strncmp(match, "extends: native\n", 16) != 0;
    free(text);
    return can_extend;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct stockade_error error = {""};

    if (can_extend_file(data, size))
        return 0;
    struct memory_file file = create_memory_file();
    REQUIRE(write(file.fd, data, size) == (ssize_t)size);
    stockade_profile *profile = stockade_profile_open(file.path, &error);
    if (profile)
        check_round_trip(profile, file.path);
    else
        REQUIRE(error.message[0]);
    stockade_profile_close(profile);
    (void)close(file.fd);
    return 0;
}
