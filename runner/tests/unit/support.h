/* Helpers for the unit tests. Each test runs in its own process, in a new, empty directory. */
#pragma once

#include <check.h>
#include <string.h>

#include "common/macros.h"
#include "stockade.h"

#define ADD_TABLE_TEST(tests, test, table)                                                         \
    tcase_add_loop_test(tests, test, 0, (int)ARRAY_SIZE(table))
#define ASSERT_CONTAINS(text, part)                                                                \
    ck_assert_msg(strstr(text, part), "\"%.600s\" lacks \"%s\"", text, part)

/* Each test file defines this. */
void add_tests(TCase *tests);

/* Creates an executable file and its parent directories. */
void write_file(const char *path, const char *text);

/* Reads a whole file into a string, and returns its length. */
size_t read_file(const char *path, char *text, size_t size);

/* Writes profile.yaml and opens it, and fails the test on an error. */
stockade_profile *open_profile_text(const char *text);

void export_profile(const char *name, enum stockade_export_format format, const char *path);
