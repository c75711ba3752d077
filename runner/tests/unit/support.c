#include "tests/unit/support.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/tree.h"

static constexpr int TIMEOUT_S = 120; /* only a hung test reaches it */

void write_file(const char *path, const char *text)
{
    char directory[PATH_MAX];

    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        ck_assert_int_gt(snprintf(directory, PATH_MAX, "%.*s/", (int)(slash - path), path), 0);
        ck_assert(mkdir(directory, 0755) == 0 || errno == EEXIST);
    }
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0755);
    ck_assert_int_eq(write(fd, text, strlen(text)), strlen(text));
    ck_assert_int_eq(close(fd), 0);
}

size_t read_file(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY);
    ssize_t length = read(fd, text, size);

    ck_assert(length >= 0 && (size_t)length < size && close(fd) == 0);
    text[length] = '\0';
    return (size_t)length;
}

stockade_profile *open_profile_text(const char *text)
{
    struct stockade_error error;

    write_file("profile.yaml", text);
    stockade_profile *profile = stockade_profile_open("profile.yaml", &error);
    ck_assert_msg(profile, "%s", error.message);
    return profile;
}

void export_profile(const char *name, enum stockade_export_format format, const char *path)
{
    struct stockade_error error;
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);

    ck_assert_msg(stockade_profile_export(name, format, fd, &error), "%s", error.message);
    ck_assert_int_eq(close(fd), 0);
}

static void enter_new_directory(void)
{
    char name[] = "XXXXXX";

    ck_assert(mkdtemp(name) && chdir(name) == 0);
}

int main(void)
{
    char temporary_directory[] = "/tmp/stockade-unit-XXXXXX";
    Suite *suite = suite_create(program_invocation_short_name);
    TCase *tests = tcase_create("all");

    if (!mkdtemp(temporary_directory) || chdir(temporary_directory) < 0)
        return EXIT_FAILURE;
    tcase_set_timeout(tests, TIMEOUT_S);
    tcase_add_checked_fixture(tests, enter_new_directory, nullptr);
    add_tests(tests);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool has_passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    bool is_removed = tree_remove(AT_FDCWD, temporary_directory);
    return has_passed && is_removed ? EXIT_SUCCESS : EXIT_FAILURE;
}
