/* Tests runtime discovery on fake installations. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "profile/discovery/runtime.h"
#include "tests/unit/support.h"

#define PYENV(version) "pyenv/versions/" version
#define PYENV_FILES                                                                                \
    "pyenv/shims/python3", PYENV("3.9.1/bin/python3"), PYENV("3.9.1/lib/python3.9/os.py"),         \
        PYENV("3.9.10/bin/python3"), PYENV("3.9.10/lib/python3.9/os.py")
#define RUSTUP_FILES                                                                               \
    ".cargo/bin/rustup", ".cargo/bin/rustc>rustup",                                                \
        ".rustup/settings.toml=version = \"12\"\ndefault_toolchain = \"stable-x\"\n",              \
        ".rustup/toolchains/stable-x/bin/rustc", ".rustup/toolchains/stable-x/lib/rustlib/a",      \
        ".rustup/toolchains/beta-x/bin/rustc"
#define GCC_FILES "gcc/bin/x-gcc", "gcc/lib/gcc/a", "gcc/x-linux-gnu/a", "gcc/private"
#define GCC_WRAPPER(path) (path "=#!/bin/sh\nexec \"${0%/*}/../../gcc/bin/x-gcc\" \"$@\"\n")

/* "@" stands for the test's directory, and the search path is @/trusted/bin.
 * Each of files is "path", "path=content" or "path>symlink target". expected is the resolved
 * program followed by the exposed paths, or the error message. */
static const struct {
    const char *program;
    const char *files[10];
    const char *environment_entry;
    const char *expected;
} cases[] = {
    {"job/bin/solution",
     {"job/bin/solution", "job/lib/python3/os.py", "job/pyvenv.cfg"},
     nullptr,
     "@/job/bin/solution"},
    {"job/bin/python3", {"job/bin/python3", "job/lib/answers"}, nullptr, "@/job/bin/python3"},
    {"job/python3", {"job/python3", "lib/python3/os.py"}, nullptr, "@/job/python3"},
    {"job/shims/a", {"job/shims/a"}, nullptr, "@/job/shims/a"},
    {"missing/bin/go", {nullptr}, nullptr, "@/missing/bin/go"},
    {"o[p]t/bin/python3",
     {"o[p]t/bin/python3.12", "o[p]t/bin/python3>python3.12", "o[p]t/lib/python3.12/os.py",
      "o[p]t/private", "o[p]t/lib64>/etc"},
     nullptr,
     "@/o[p]t/bin/python3.12 @/o[p]t/lib"},
    {"pyenv/shims/python3",
     {PYENV_FILES, "pyenv/version=3.9.1\r\n", ".python-version=3.9.10"},
     nullptr,
     "@/" PYENV("3.9.1/bin/python3") " @/" PYENV("3.9.1/lib")},
    {"pyenv/shims/python3",
     {PYENV_FILES, "pyenv/version=3.9.1"},
     "PYENV_VERSION=3.9",
     "@/" PYENV("3.9.10/bin/python3") " @/" PYENV("3.9.10/lib")},
    {"pyenv/shims/python3",
     {PYENV_FILES, "pyenv/version=3.8"},
     nullptr,
     "no selected version under @/pyenv provides python3; specify the real executable by its "
     "absolute path"},
    {"pyenv/shims/env",
     {"pyenv/shims/env", "pyenv/versions/a", "pyenv/version=system"},
     "PATH=/nowhere::/usr/bin",
     "/usr/bin/env"},
    {"asdf/shims/node",
     {"asdf/shims/node", "asdf/installs/a"},
     nullptr,
     "@/asdf/shims/node is a shim of asdf or mise; specify the real executable by its absolute "
     "path"},
    {"app/bin/python",
     {"py/bin/python3", "py/lib/python3.9/os.py", "app/bin/python>../../py/bin/python3",
      "app/lib/a", "app/lib64>lib", "app/pyvenv.cfg", "app/private"},
     nullptr,
     "@/app/bin/python @/app/bin @/app/lib @/app/lib64 @/app/pyvenv.cfg @/py/lib"},
    {"app/bin/python",
     {"py/lib/python3.9/os.py", "app/bin/python", "app/pyvenv.cfg=home = py/bin\n"},
     nullptr,
     "@/app/bin/python @/app/bin @/app/pyvenv.cfg"},
    {"trusted/bin/python",
     {"py/bin/python", "py/lib/python3.9/os.py", "trusted/bin/python",
      "trusted/pyvenv.cfg=home = py/bin\n"},
     nullptr,
     "@/trusted/bin/python @/trusted/bin @/trusted/pyvenv.cfg @/py/lib"},
    {"app/bin/python",
     {"py/bin/python3", "py/lib/python3.9/os.py", "trusted/bin/python3.9>../../py/bin/python3",
      "app/bin/python", "app/pyvenv.cfg=home = py/bin\n"},
     nullptr,
     "@/app/bin/python @/app/bin @/app/pyvenv.cfg @/py/lib"},
    {"conda/bin/python3",
     {"conda/bin/python3", "conda/lib/python3.9/os.py", "conda/share/zoneinfo/UTC",
      "conda/share/private"},
     nullptr,
     "@/conda/bin/python3 @/conda/lib @/conda/share/zoneinfo"},
    {"conda/bin/python3",
     {"conda/bin/python3", "conda/lib/python3.9/os.py", "conda/share>/usr/share"},
     nullptr,
     "@/conda/bin/python3 @/conda/lib"},
    {"trusted/bin/cc",
     {GCC_FILES, GCC_WRAPPER("trusted/bin/cc")},
     nullptr,
     "@/trusted/bin/../../gcc/bin/x-gcc @/gcc/bin @/gcc/lib @/gcc/x-linux-gnu"},
    {"job/bin/cc", {GCC_FILES, GCC_WRAPPER("job/bin/cc")}, nullptr, "@/job/bin/cc"},
    {"trusted/bin/cc", {"trusted/bin/cc=#!/bin/sh\n\"$0\" \"$0\"\n"}, nullptr, "@/trusted/bin/cc"},
    {"app/bin/python",
     {"app/bin/python", "app/pyvenv.cfg=home = private/bin\n", "private/lib/a"},
     nullptr,
     "@/app/bin/python @/app/bin @/app/pyvenv.cfg"},
    {"nvm/v20/bin/node",
     {"nvm/v20/bin/node", "nvm/v20/lib/node_modules/a"},
     nullptr,
     "@/nvm/v20/bin/node @/nvm/v20/lib"},
    {"bin/java",
     {"jdk/bin/java", "jdk/lib/modules", "jdk/conf/a", "bin/java>../jdk/bin/java"},
     nullptr,
     "@/jdk/bin/java @/jdk/bin @/jdk/lib @/jdk/conf"},
    {"go/bin/go",
     {"go/bin/go", "go/pkg/tool/a", "go/src/a"},
     nullptr,
     "@/go/bin/go @/go/bin @/go/pkg @/go/src"},
    {"llvm/bin/clang++",
     {"llvm/bin/clang", "llvm/bin/clang++>clang", "llvm/lib/clang/a"},
     nullptr,
     "@/llvm/bin/clang++ @/llvm/bin @/llvm/lib"},
    {".cargo/bin/rustc",
     {RUSTUP_FILES},
     nullptr,
     "@/.rustup/toolchains/stable-x/bin/rustc @/.rustup/toolchains/stable-x/lib"},
    {".cargo/bin/rustc",
     {RUSTUP_FILES},
     "RUSTUP_TOOLCHAIN=beta",
     "@/.rustup/toolchains/beta-x/bin/rustc"},
    {".cargo/bin/rustc",
     {RUSTUP_FILES},
     "RUSTUP_TOOLCHAIN=../toolchains/beta-x",
     "no selected rustup toolchain provides rustc; specify the real executable by its absolute "
     "path"},
};

static void create_file(const char *specification)
{
    char path[PATH_MAX];
    const char *separator = specification + strcspn(specification, "=>");

    ck_assert_int_gt(
        snprintf(path, sizeof path, "%.*s", (int)(separator - specification), specification), 0);
    write_file(path, *separator ? separator + 1 : "");
    if (*separator == '>')
        ck_assert(unlink(path) == 0 && symlink(separator + 1, path) == 0);
}

START_TEST(exposes_only_the_installation_of_the_program)
{
    static struct runtime_command command;
    static char actual[16 * PATH_MAX];
    struct runtime_paths paths = {};
    struct string_list search_path = {};
    struct trust trust;
    struct stockade_error error;
    char workdir[PATH_MAX];
    char program[PATH_MAX];

    ck_assert(getcwd(workdir, sizeof workdir) && clearenv() == 0);
    ck_assert(!cases[_i].environment_entry || putenv((char *)cases[_i].environment_entry) == 0);
    for (const char *const *file = cases[_i].files; *file; file++)
        create_file(*file);
    ck_assert_int_gt(snprintf(program, sizeof program, "%s/%s", workdir, cases[_i].program), 0);

    ck_assert_int_gt(snprintf(actual, sizeof actual, "%s/trusted/bin", workdir), 0);
    string_list_add(&search_path, actual);
    trust_init(&trust, nullptr);

    const struct runtime_search search = {
        .trust = &trust, .search_path = &search_path, .result_paths = &paths};
    bool ok = runtime_resolve_command(&search, program, &command, &error);
    char *end = stpcpy(actual, ok ? command.program : error.message);
    for (size_t i = 0; ok && i < paths.trusted.count; i++)
        end = stpcpy(stpcpy(end, " "), paths.trusted.items[i]);
    runtime_paths_free(&paths);
    string_list_free(&search_path);
    trust_free(&trust);
    for (char *match = strstr(actual, workdir); match; match = strstr(match, workdir)) {
        *match = '@';
        memmove(match + 1, match + strlen(workdir), strlen(match + strlen(workdir)) + 1);
    }
    ck_assert_str_eq(actual, cases[_i].expected);
}

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, exposes_only_the_installation_of_the_program, cases);
}
