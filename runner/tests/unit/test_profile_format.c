/* Tests the parsing and export of profiles. test_profile_filter.c tests the compiled filters. */
#include <stdio.h>

#include "profile/profile.h"
#include "profile/yaml/document.h"
#include "tests/unit/support.h"

#define V1 "version: 1\n"
#define RULE(fields) V1 "syscalls:\n- {" fields ", reason: x}\n"

static char buffer[1 << 19];

/* Each row: the text of a profile, and a substring of the expected error message. */
static const char *const invalid_profiles[][2] = {
    {"", ":1: the file is empty"},
    {"just text", ":1: a profile needs the line \"version: 1\""},
    {"proc: true\n", ":1: a profile needs the line \"version: 1\""},
    {"novelty: 1\nversion: 2\n", ":2: unsupported profile version \"2\"; expected 1"},
    {V1 "\nlimit: {}\n", ":3: unknown key \"limit\"; expected one of version,"},
    {V1 "proc: true\nProc: false\n", ":3: \"proc\" is already set on line 2"},
    {V1 "proc: maybe\n", ":2: proc must be true or false"},
    {V1 "paths: [/a\n", ":3: invalid YAML"},
    {V1 "limits:\n\tmemory: 1M\n", "indent with spaces"},
    {V1 "# caf\xe9 au lait\n", ":2: invalid trailing UTF-8 octet; save the file as UTF-8"},
    {V1 "---\n" V1, ":2: a second YAML document"},
    {V1 "paths: &a [/a]\ndevices: *a\n", ":3: aliases are not supported"},
    {V1 "paths: [[[[[[[[[[]]]]]]]]]]\n",
     ":2: lists and mappings are nested more than 8 levels deep"},
    {V1 "paths: [\"/a\\0/b\"]\n", ":2: a string must not contain a NUL"},
    {V1 "limits:\n  cpu_time: 2\n", ":3: cpu_time: \"2\" needs a unit"},
    {V1 "limits:\n  memory:\n", ":3: memory has no value"},
    {V1 "limits: 5\n", ":2: expected \"key: value\" entries"},
    {V1 "paths:\n- /a\n- b\n", ":4: \"b\" must start with /"},
    {V1 "paths: /a, /b\n", ":2: \"/a, /b\" looks like several paths"},
    {V1 "paths: {a: b}\n", ":2: paths must be a list"},
    {V1 "devices: [/dev/../etc/shadow]\n", ":2: \"/dev/../etc/shadow\" must not contain"},
    {V1 "env: [A=b]\n", ":2: env must be a mapping"},
    {V1 "env:\n  A: b\n  A: c\n", ":4: A is already set on line 3"},
    {V1 "env:\n  A: ${HOME}\n", ":3: the value must be shorter than 4096 bytes"},
    {V1 "arguments: {java: []}\n", ":2: java has no arguments"},
    {V1 "extends: nativ\n", ":2: cannot read the profile nativ"},
    {V1 "extends: profile.yaml\n", ":2: the \"extends\" chain has a cycle"},
    {V1 "extends:\n", ":2: extends has no value"},
    {V1 "syscalls: {allow: read}\n", ":2: syscalls must be a list"},
    {V1 "syscalls:\n- allow: read\n", ":3: a rule needs a reason"},
    {RULE("allow: [read,\n reed]"), ":4: unknown system call \"reed\""},
    {RULE("allow: []"), ":3: the rule names no system call"},
    {RULE("allow: read, kill: write"), ":3: a rule needs exactly one of"},
    {RULE("refuse: read"), ":3: \"refuse\" needs an errno"},
    {RULE("allow: read, errno: EPERM"), ":3: errno is valid only with \"refuse\""},
    {RULE("refuse: read, errno: EWHAT"), ":3: unknown errno \"EWHAT\""},
    {RULE("refuse: read, errno: 65537"), ":3: unknown errno"},
    {RULE("allow: read, when: {}"), ":3: \"when\" needs a condition"},
    {RULE("allow: read, when: {arg6: 1}"), ":3: unknown key \"arg6\""},
    {RULE("allow: read, when: {arg0: []}"), ":3: arg0 needs a value"},
    {RULE("allow: read, when: {arg0: {mask: 1}}"), ":3: arg0 needs a value"},
    {RULE("allow: read, when: {arg0: STDIN}"), ":3: \"STDIN\" is neither a number nor"},
    {RULE("allow: read, when: {arg0: 1|}"), ":3: \"\" is neither"},
    {RULE("allow: read, when: {arg0: 1 2}"), ":3: join flags with"},
    {RULE("allow: read, when: {arg0: 0x100000000}"), ":3: 0x100000000 does not fit"},
    {RULE("allow: read, when: {arg0: {mask: 1, is: 2}}"), ":3: 2 has bits outside the mask"},
    {RULE("allow: read, when: {arg0: {is: 1, bits: 64}}"), ":3: the kernel reads 32 bits"},
    {RULE("allow: listen, when: {arg1: 1}"), ":3: the width of arg1 of listen is unknown"},
    {RULE("allow: ioctl") "- {kill: ioctl, when: {arg1: TIOCSTI}, reason: x}\n",
     ":4: the rule on line 3 already matches"},
    {RULE("allow: mmap, when: {arg0: [1,2,3,4,5,6,7], arg1: [1,2,3,4,5,6,7], "
          "arg2: [1,2,3,4,5,6,7], arg3: [1,2,3,4,5,6,7]}"),
     ":3: the rules expand to more than 2048 combinations"},
};

static void assert_rejected(const char *path, const char *expected_cause)
{
    struct stockade_error error;

    ck_assert_ptr_null(stockade_profile_open(path, &error));
    ASSERT_CONTAINS(error.message, path);
    ASSERT_CONTAINS(error.message, expected_cause);
}

START_TEST(error_reports_file_line_and_cause)
{
    write_file("profile.yaml", invalid_profiles[_i][0]);
    assert_rejected("profile.yaml", invalid_profiles[_i][1]);
}

START_TEST(rejects_unreadable_and_oversized_files)
{
    assert_rejected("pyton", "stockade profile list");
    assert_rejected("/", "Is a directory");
    assert_rejected("/dev/zero", "size limit of 256 KiB");

    char *end = stpcpy(buffer, V1 "paths:\n");
    for (size_t i = 0; i <= DOCUMENT_MAX_ITEMS; i++)
        end = stpcpy(end, "- /a\n");
    write_file("long.yaml", buffer);
    assert_rejected("long.yaml", ":2: more than 1024 entries");
}

static const char *const equivalent_profiles[] = {
    V1 "limits: {cpu_time: 3s}\nsyscalls:\n- {refuse: [ioctl], errno: EPERM, when: {arg1: "
       "[TCGETS]}, reason: x}\n",
    "\xef\xbb\xbfversion: 1\r\n\r\nlimits:\r\n  cpu_time: 3000ms \r\nsyscalls:\r\n"
    "  - refuse: ioctl\r\n    errno: 1\r\n    when:\r\n      arg1: TCGETS\r\n    reason: x",
    "---\nVersion: \"1\"\nLIMITS: {CPU-Time: 3 S}\npaths:\nSyscalls:\n"
    "- {Refuse: IOCTL, Errno: eperm, When: {Arg1: {Is: tcgets}}, Reason: x}\n...\n",
};

static void assert_same_filter(const stockade_profile *first, const stockade_profile *second)
{
    ck_assert_uint_eq(first->filter_length, second->filter_length);
    ck_assert_mem_eq(first->filter, second->filter, first->filter_length * sizeof *first->filter);
}

START_TEST(equivalent_syntax_gives_the_same_profile)
{
    stockade_profile *canonical = open_profile_text(equivalent_profiles[0]);
    stockade_profile *variant = open_profile_text(equivalent_profiles[_i]);

    ck_assert_uint_eq(variant->limits.cpu_time_us, 3000000);
    assert_same_filter(canonical, variant);
    stockade_profile_close(canonical);
    stockade_profile_close(variant);
}

START_TEST(extending_profile_overrides_its_base)
{
    write_file("site/base.yaml", V1 "limits: {memory: 1M, stack: 2M}\nproc: true\nruntime: true\n"
                                    "paths: [/a, /b]\nenv: {A: base, AB: base}\n"
                                    "arguments: {java: [-a, -b], node: -c}\n");
    write_file("site/middle.yaml", V1 "extends: base.yaml\nlimits: {memory: none}\n");
    stockade_profile *profile =
        open_profile_text(V1 "extends: site/middle.yaml\nproc: no\npaths: [/b]\nenv: {A: own}\n"
                             "arguments: {java: [-x, -x]}\n");
    const char *const *lists[] = {profile->paths, profile->env, profile->arguments};
    char *end = buffer;

    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        for (const char *const *item = lists[i]; *item; item++)
            end = stpcpy(stpcpy(end, *item), " ");
    ck_assert_str_eq(buffer, "/b /a A=own AB=base java=-x java=-x node=-c ");
    ck_assert(!profile->proc && profile->runtime && !profile->builtin);
    ck_assert_uint_eq(profile->limits.memory_bytes, STOCKADE_UNLIMITED);
    ck_assert_uint_eq(profile->limits.stack_bytes, 2 << 20);
    ck_assert_uint_eq(profile->limits.cpu_time_us,
                      profile_find_builtin("native")->limits.cpu_time_us);
    stockade_profile_close(profile);
}

static void assert_same_list(const char *const *first, const char *const *second)
{
    do
        ck_assert_pstr_eq(*first, *second++);
    while (*first++);
}

START_TEST(yaml_export_round_trips_for_every_builtin)
{
    const char *name = nullptr;
    size_t count = 0;

    while ((name = stockade_profile_builtin_name(count++))) {
        struct stockade_error error;
        stockade_profile *builtin = stockade_profile_open(name, &error);

        ck_assert_ptr_eq(builtin, profile_find_builtin(name));
        export_profile(name, STOCKADE_EXPORT_YAML, "exported.yaml");
        read_file("exported.yaml", buffer, sizeof buffer);
        stockade_profile *copy = open_profile_text(buffer);
        assert_same_filter(builtin, copy);
        ck_assert_mem_eq(&builtin->limits, &copy->limits, sizeof copy->limits);
        assert_same_list(builtin->paths, copy->paths);
        assert_same_list(builtin->devices, copy->devices);
        assert_same_list(builtin->env, copy->env);
        assert_same_list(builtin->arguments, copy->arguments);
        assert_same_list(builtin->memory_errors, copy->memory_errors);
        ck_assert(builtin->proc == copy->proc && builtin->runtime == copy->runtime);
        ck_assert(!builtin->alters_namespaces);
        stockade_profile_close(copy);
        stockade_profile_close(builtin);
    }
    ck_assert_uint_ge(count - 1, 7);
}

static const char *const namespace_altering_profiles[] = {
    RULE("allow: socket, when: {arg0: AF_INET}"),
    RULE("allow: add_key"),
    RULE("allow: shmget"),
    RULE("allow: msgget"),
    RULE("allow: semget"),
    RULE("allow: mq_open"),
};

START_TEST(detects_syscalls_that_alter_namespaces)
{
    stockade_profile *profile = open_profile_text(namespace_altering_profiles[_i]);

    ck_assert(profile->alters_namespaces);
    stockade_profile_close(profile);
}

START_TEST(oci_export_prints_unsigned_numbers)
{
    write_file("profile.yaml", RULE("allow: lseek, when: {arg1: -1}"));
    export_profile("profile.yaml", STOCKADE_EXPORT_OCI, "oci.json");
    read_file("oci.json", buffer, sizeof buffer);
    ASSERT_CONTAINS(buffer, "\"valueTwo\": 18446744073709551615,");
    ck_assert_ptr_null(strchr(buffer, '-'));
}

START_TEST(expands_placeholders_and_selects_arguments_by_program)
{
    struct stockade_limits limits = {.memory_bytes = 64 << 20, .stack_bytes = STOCKADE_UNLIMITED};

    ck_assert(expand_placeholders("$a ${memory_mib}m ${memory_mib-8} ${memory_mib-99} ${stack_kib}",
                                  &limits, "/bin", buffer, sizeof buffer));
    ck_assert_str_eq(buffer, "$a 64m 56 32 1048576");
    ck_assert(expand_placeholders("${memory_mib}m", &limits, "/bin", buffer, 4));
    ck_assert(!expand_placeholders("${memory_mib}m", &limits, "/bin", buffer, 3));
    ck_assert(!expand_placeholders("${memory_mib-}", &limits, "/bin", buffer, sizeof buffer));
    ck_assert_str_eq(profile_get_program_argument("java=-Da=b", "/opt/bin/java"), "-Da=b");
    ck_assert_ptr_null(profile_get_program_argument("java=-Da=b", "/opt/bin/javac"));
}

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, error_reports_file_line_and_cause, invalid_profiles);
    tcase_add_test(tests, rejects_unreadable_and_oversized_files);
    tcase_add_loop_test(tests, equivalent_syntax_gives_the_same_profile, 1,
                        ARRAY_SIZE(equivalent_profiles));
    tcase_add_test(tests, extending_profile_overrides_its_base);
    tcase_add_test(tests, yaml_export_round_trips_for_every_builtin);
    ADD_TABLE_TEST(tests, detects_syscalls_that_alter_namespaces, namespace_altering_profiles);
    tcase_add_test(tests, oci_export_prints_unsigned_numbers);
    tcase_add_test(tests, expands_placeholders_and_selects_arguments_by_program);
}
