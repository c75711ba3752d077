/* Tests the parser of wrapper scripts. */
#include <stdlib.h>

#include "profile/discovery/wrapper.h"
#include "tests/unit/support.h"

#define SHEBANG "#!/bin/sh\n"

/* The script's path is /opt/bin/tool. paths, command and exports are the expected lists, joined by
 * "|". command and exports are nullptr if is_simple is expected to be false. */
static const struct {
    const char *text, *paths, *command, *exports;
} cases[] = {
    {SHEBANG "exec /a/gcc --sysroot=/ \"$@\"\n", "/bin/sh|/a/gcc|/", "/a/gcc|--sysroot=/", ""},
    {"#!/usr/bin/env bash\nset -eu\n# /not/this\n'/a b/gcc' \\\n -O2 \"${@}\"",
     "/usr/bin/env|/a b/gcc", "/a b/gcc|-O2", ""},
    {SHEBANG "top=/a; export HOME_A=$top\nexec \"${top}/gcc\" \"$@\"", "/bin/sh|/a|/a/gcc",
     "/a/gcc", "HOME_A=/a"},
    {SHEBANG "PATH=/a:$PATH X='1 2' exec /a/gcc \"$@\"", "/bin/sh|/a|/bin|/a/gcc", "/a/gcc",
     "PATH=/a:/bin|X=1 2"},
    {SHEBANG "exec ${UNSET:-/a}/gcc \"$@\"", "/bin/sh|/a/gcc", "/a/gcc", ""},
    {SHEBANG "exec \"$(dirname \"$0\")/gcc\" \"$@\"", "/bin/sh|/opt/bin/gcc", "/opt/bin/gcc", ""},
    {SHEBANG "exec `dirname $0`/gcc \"$@\"", "/bin/sh|/opt/bin/gcc", "/opt/bin/gcc", ""},
    {SHEBANG "top=$(cd \"$(dirname \"${BASH_SOURCE[0]}\")/..\" && pwd)\nexec $top/gcc \"$@\"",
     "/bin/sh|/opt/bin/..|/opt/bin/../gcc", nullptr, nullptr},
    {SHEBANG "exec ccache /a/gcc \"$@\"", "/bin/sh|/a/gcc", nullptr, nullptr},
    {SHEBANG "if true; then exec /a/gcc \"$@\"; fi", "/bin/sh|/a/gcc", nullptr, nullptr},
    {SHEBANG "/a/gcc \"$@\"\nexit 0", "/bin/sh|/a/gcc", nullptr, nullptr},
    {SHEBANG "/a/gcc \"$@\" | cat", "/bin/sh|/a/gcc", nullptr, nullptr},
    {SHEBANG "exec /a/gcc 2>log \"$@\"", "/bin/sh|/a/gcc", nullptr, nullptr},
    {SHEBANG "exec /a/gcc \"$@\" -lm", "/bin/sh|/a/gcc", nullptr, nullptr},
    {SHEBANG "exec /a/gcc $@", "/bin/sh|/a/gcc", nullptr, nullptr},
    {SHEBANG "exec /a/gcc \"$1\" \"$@\"", "/bin/sh|/a/gcc", nullptr, nullptr},
    {SHEBANG "flags='-a -b'\nexec /a/gcc $flags \"$@\"", "/bin/sh|/a/gcc", nullptr, nullptr},
    {SHEBANG "exec /a/gcc $UNSET \"$@\"", "/bin/sh|/a/gcc", nullptr, nullptr},
    {SHEBANG "set -e -- x\nexec /a/gcc \"$@\"", "/bin/sh|/a/gcc", nullptr, nullptr},
    {SHEBANG "exec /a/gcc \"$@", "/bin/sh|/a/gcc", nullptr, nullptr},
    {"#!/venv/bin/python -I\nopen('/a/gcc')", "/venv/bin/python", nullptr, nullptr},
};

static void assert_list_equals(const struct string_list *list, const char *expected)
{
    char *joined = string_list_join(list, '|');

    ck_assert_str_eq(joined, expected);
    free(joined);
}

START_TEST(extracts_paths_command_and_exports)
{
    struct wrapper wrapper;

    wrapper_parse(&wrapper, "/opt/bin/tool", cases[_i].text,
                  (const char *[]){"PATH=/bin", nullptr});
    assert_list_equals(&wrapper.paths, cases[_i].paths);
    ck_assert_int_eq(wrapper.is_simple, cases[_i].command != nullptr);
    if (wrapper.is_simple) {
        assert_list_equals(&wrapper.command, cases[_i].command);
        assert_list_equals(&wrapper.exports, cases[_i].exports);
    }
    wrapper_free(&wrapper);
}

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, extracts_paths_command_and_exports, cases);
}
