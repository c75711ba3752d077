/* The shared helpers of runner/common. */
#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/path.h"
#include "common/sys.h"
#include "common/tree.h"
#include "common/utf8.h"
#include "tests/unit/support.h"

static const struct {
    const char *path, *directory;
    bool is_within;
} containment_cases[] = {
    {"/a/b", "/a", true}, {"/a", "/a", true}, {"/ab", "/a", false}, {"/a", "/a/b", false},
    {"/a", "/", true},    {"/", "/", true},   {"/", "/a", false},   {"a", "/", false},
};

START_TEST(path_containment_compares_whole_components)
{
    ck_assert_int_eq(path_is_within(containment_cases[_i].path, containment_cases[_i].directory),
                     containment_cases[_i].is_within);
}

static const struct {
    const char *bytes;
    struct utf8_character expected;
} utf8_cases[] = {
    {"a", {UTF8_VALID, 'a', 1}},
    {"\xc2\x80", {UTF8_VALID, 0x80, 2}},
    {"\xe0\xa0\x80", {UTF8_VALID, 0x800, 3}},
    {"\xed\x9f\xbf", {UTF8_VALID, 0xd7ff, 3}},
    {"\xf0\x90\x80\x80", {UTF8_VALID, 0x10000, 4}},
    {"\xf4\x8f\xbf\xbf", {UTF8_VALID, 0x10ffff, 4}},
    {"\x80", {UTF8_INVALID, 0, 1}},
    {"\xc1\xbf", {UTF8_INVALID, 0, 1}},         /* overlong */
    {"\xe0\x9f\xbf", {UTF8_INVALID, 0, 1}},     /* overlong */
    {"\xf0\x8f\xbf\xbf", {UTF8_INVALID, 0, 1}}, /* overlong */
    {"\xed\xa0\x80", {UTF8_INVALID, 0, 1}},     /* surrogate */
    {"\xf4\x90\x80\x80", {UTF8_INVALID, 0, 1}}, /* above U+10FFFF */
    {"\xf0\x9f\x98x", {UTF8_INVALID, 0, 3}},
    {"\xe2\x82", {UTF8_INCOMPLETE, 0, 2}},
};

START_TEST(utf8_decoder_handles_boundary_values)
{
    struct utf8_character actual = utf8_decode(utf8_cases[_i].bytes, strlen(utf8_cases[_i].bytes));

    ck_assert_int_eq(actual.status, utf8_cases[_i].expected.status);
    ck_assert_uint_eq(actual.code_point, utf8_cases[_i].expected.code_point);
    ck_assert_uint_eq(actual.length, utf8_cases[_i].expected.length);
}

START_TEST(tree_removal_needs_few_descriptors_and_follows_no_link)
{
    char outside_path[PATH_MAX];
    char text[8];
    struct rlimit fd_limit;

    write_file("outside/file", "intact");
    ck_assert_ptr_nonnull(realpath("outside", outside_path));
    int fd = open(".", O_PATH);
    for (int depth = 0; depth < 1000; depth++) {
        AUTO_CLOSE int parent_fd = fd;
        /* "1" is also the first name that tree_remove gives to a directory that it moves. */
        ck_assert_int_eq(mkdirat(parent_fd, "1", 0700), 0);
        fd = openat(parent_fd, "1", O_PATH);
        ck_assert_int_eq(symlinkat(outside_path, fd, "link"), 0);
    }
    write_file("1/2", "a file at the second name");
    ck_assert_int_eq(mkdir("1/3", 0700), 0);
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &fd_limit), 0);
    fd_limit.rlim_cur = 32;
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &fd_limit), 0);

    ck_assert(tree_remove(AT_FDCWD, "1"));
    ck_assert_int_eq(access("1", F_OK), -1);
    read_file("outside/file", text, sizeof text);
    ck_assert_str_eq(text, "intact");
    ck_assert(tree_remove(AT_FDCWD, "missing"));
}

START_TEST(tree_removal_works_without_rename_flags)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

    write_file("a/b/c/d/file", "");
    /* NFS rejects every flag of renameat2. */
    ck_assert_int_eq(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(renameat2), 1,
                                      SCMP_A4(SCMP_CMP_NE, 0, 0)),
                     0);
    ck_assert_int_eq(seccomp_load(filter), 0);
    seccomp_release(filter);
    ck_assert(tree_remove(AT_FDCWD, "a"));
    ck_assert_int_eq(access("a", F_OK), -1);
}

START_TEST(copy_stops_at_size_or_end_of_file)
{
    char text[16];

    write_file("source", "abcdef");
    AUTO_CLOSE int source_fd = open("source", O_RDONLY);
    AUTO_CLOSE int copy_fd = open("copy", O_WRONLY | O_CREAT, 0600);
    ck_assert_int_eq(sys_copy_data(copy_fd, source_fd, 2), 0);
    ck_assert_uint_eq(read_file("copy", text, sizeof text), 2);
    ck_assert_int_eq(sys_copy_data(copy_fd, source_fd, UINT64_MAX), 0);
    read_file("copy", text, sizeof text);
    ck_assert_str_eq(text, "abcdef");
    ck_assert_int_eq(sys_copy_data(-1, source_fd, 1), -EBADF);
}

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, path_containment_compares_whole_components, containment_cases);
    ADD_TABLE_TEST(tests, utf8_decoder_handles_boundary_values, utf8_cases);
    tcase_add_test(tests, tree_removal_needs_few_descriptors_and_follows_no_link);
    tcase_add_test(tests, tree_removal_works_without_rename_flags);
    tcase_add_test(tests, copy_stops_at_size_or_end_of_file);
}
