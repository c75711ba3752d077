/* Tests compiled filters with a BPF interpreter. No filter is loaded into the kernel. */
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "profile/loader.h"
#include "tests/unit/support.h"

#define REFUSE(error_number) (SECCOMP_RET_ERRNO | (error_number))
static constexpr uint32_t ALLOW = SECCOMP_RET_ALLOW;
static constexpr uint32_t KILL = SECCOMP_RET_KILL_PROCESS;
static constexpr uint64_t BIT_32 = (uint64_t)1 << 32; /* the lowest bit outside a 32-bit argument */
static constexpr uint64_t THREAD_FLAGS = CLONE_VM | CLONE_SIGHAND | CLONE_THREAD;

static uint32_t run_filter(const stockade_profile *profile, const struct seccomp_data *syscall_data)
{
    uint32_t accumulator = 0;

    for (size_t index = 0; index < profile->filter_length; index++) {
        struct sock_filter instruction = profile->filter[index];

        if (instruction.code == (BPF_RET | BPF_K))
            return instruction.k;
        if (instruction.code == (BPF_LD | BPF_W | BPF_ABS) && instruction.k < sizeof *syscall_data)
            memcpy(&accumulator, (const char *)syscall_data + instruction.k, sizeof accumulator);
        else if (instruction.code == (BPF_ALU | BPF_AND | BPF_K))
            accumulator &= instruction.k;
        else if (instruction.code == (BPF_JMP | BPF_JA))
            index += instruction.k;
        else if (instruction.code == (BPF_JMP | BPF_JEQ | BPF_K))
            index += accumulator == instruction.k ? instruction.jt : instruction.jf;
        else if (instruction.code == (BPF_JMP | BPF_JGE | BPF_K))
            index += accumulator >= instruction.k ? instruction.jt : instruction.jf;
        else if (instruction.code == (BPF_JMP | BPF_JSET | BPF_K))
            index += accumulator & instruction.k ? instruction.jt : instruction.jf;
        else
            break;
    }
    ck_abort_msg("the filter is malformed");
    return 0;
}

struct expectation {
    const char *syscall_name;
    uint64_t args[SYSCALL_ARGUMENT_COUNT];
    uint32_t action;
};

static void assert_action(const stockade_profile *profile, const struct expectation *expected)
{
    struct seccomp_data syscall_data = {.nr = seccomp_syscall_resolve_name(expected->syscall_name),
                                        .arch = seccomp_arch_native()};

    memcpy(syscall_data.args, expected->args, sizeof syscall_data.args);
    uint32_t action = run_filter(profile, &syscall_data);
    ck_assert_msg(action == expected->action, "%s under %s: action %#x, expected %#x",
                  expected->syscall_name, profile->name, action, expected->action);
}

static const struct expectation common_expectations[] = {
    {"futex", {0, FUTEX_WAKE_PRIVATE}, ALLOW},
    {"write", {}, ALLOW},
    {"landlock_restrict_self", {3, 0}, ALLOW},
    {"chdir", {}, ALLOW},
    {"dup3", {}, ALLOW},
    {"close_range", {}, ALLOW},
    {"exit_group", {}, ALLOW},
    {"clone", {THREAD_FLAGS}, ALLOW},
    {"clone", {THREAD_FLAGS | CLONE_NEWNET}, KILL},
    {"clone", {CLONE_NEWUSER | SIGCHLD}, KILL},
    {"clone3", {}, REFUSE(ENOSYS)},
    {"openat2", {}, REFUSE(ENOSYS)},
    {"seccomp", {}, KILL},
    {"prctl", {PR_SET_SECCOMP}, KILL},
    {"prctl", {PR_SET_SECCOMP | BIT_32}, KILL},
    {"ioctl", {0, TIOCSTI}, KILL},
    {"ioctl", {0, TIOCSTI | BIT_32}, KILL},
    {"ioctl", {0, TCGETS | BIT_32}, ALLOW},
    {"ioctl", {0, TCSETS}, REFUSE(ENOTTY)},
    {"ptrace", {}, KILL},
    {"process_vm_readv", {}, KILL},
    {"unshare", {}, KILL},
    {"setns", {}, KILL},
    {"mount", {}, KILL},
    {"keyctl", {}, KILL},
    {"shmget", {}, KILL},
    {"bpf", {}, KILL},
    {"io_uring_enter", {}, KILL},
    {"socket", {AF_VSOCK}, KILL},
    {"socket", {AF_UNIX}, REFUSE(EACCES)},
    {"socketpair", {AF_UNIX, SOCK_DGRAM}, KILL},
    {"connect", {}, KILL},
    {"sendmsg", {}, KILL},
    {"sendto", {0, 0, 0, 0, BIT_32}, KILL},
    {"fcntl", {0, F_GETLK}, REFUSE(ENOLCK)},
    {"fcntl", {0, F_OFD_SETLK}, REFUSE(ENOLCK)},
    {"fcntl", {0, F_SETLEASE}, REFUSE(ENOLCK)},
    {"futex", {0, FUTEX_CMP_REQUEUE}, REFUSE(ENOSYS)},
    {"inotify_init1", {}, REFUSE(ENOSYS)},
    {"fchmod", {0, 0755}, ALLOW},
    {"fchmod", {0, S_ISGID}, REFUSE(EPERM)},
    {"fchmodat", {0, 0, S_ISUID}, REFUSE(EPERM)},
    {"openat", {0, 0, O_CREAT, S_ISUID}, REFUSE(EPERM)},
    {"openat", {0, 0, O_TMPFILE, S_ISUID}, REFUSE(EPERM)},
    {"openat", {0, 0, O_DIRECTORY, UINT64_MAX}, ALLOW},
    {"mknodat", {0, 0, S_IFREG | S_ISUID}, KILL},
    {"prlimit64", {1}, KILL},
};

START_TEST(every_builtin_returns_the_documented_actions)
{
    for (const stockade_profile *profile = builtin_profiles; profile->name; profile++) {
        bool allows_ptrace = strcmp(profile->name, "service-debug") == 0;
        bool allows_exec = strcmp(profile->name, "shell") == 0 ||
                           strcmp(profile->name, "compile") == 0 ||
                           strncmp(profile->name, "service", 7) == 0;

        for (size_t i = 0; i < ARRAY_SIZE(common_expectations); i++)
            if (!allows_ptrace || strcmp(common_expectations[i].syscall_name, "ptrace") != 0)
                assert_action(profile, &common_expectations[i]);
        assert_action(
            profile,
            &(struct expectation){"ptrace", {PTRACE_ATTACH}, allows_ptrace ? REFUSE(EPERM) : KILL});
        assert_action(profile, &(struct expectation){"execve", {}, allows_exec ? ALLOW : KILL});
        assert_action(profile,
                      &(struct expectation){"clone", {SIGCHLD}, allows_exec ? ALLOW : KILL});
        ck_assert_uint_le(profile->filter_length, 256);
    }
}

START_TEST(kills_foreign_abis_and_returns_enosys_for_new_syscalls)
{
    const stockade_profile *native = profile_find_builtin("native");
    uint32_t native_arch = seccomp_arch_native();
    int newest_number = seccomp_syscall_resolve_name("process_mrelease");

    for (int number = 0; number < 2 * SYSCALL_NUMBER_LIMIT; number++) {
        struct seccomp_data syscall_data = {.nr = number, .arch = native_arch};

        if (number > newest_number)
            ck_assert_uint_eq(run_filter(native, &syscall_data), REFUSE(ENOSYS));
        syscall_data.arch = native_arch == AUDIT_ARCH_X86_64 ? AUDIT_ARCH_I386 : AUDIT_ARCH_ARM;
        ck_assert_uint_eq(run_filter(native, &syscall_data), KILL);
#ifdef __X32_SYSCALL_BIT
        syscall_data = (struct seccomp_data){.nr = number | __X32_SYSCALL_BIT, .arch = native_arch};
        ck_assert_uint_eq(run_filter(native, &syscall_data), KILL);
#endif
    }
    ck_assert_uint_eq(
        run_filter(native, &(struct seccomp_data){.nr = newest_number, .arch = native_arch}), KILL);
}

START_TEST(conditions_compare_the_bits_that_the_kernel_reads)
{
    static const struct expectation expected[] = {
        {"openat", {(uint32_t)AT_FDCWD}, REFUSE(1)},
        {"openat", {(uint64_t)AT_FDCWD}, REFUSE(1)},
        {"openat", {3}, ALLOW},
        {"prlimit64", {0, 0, 0}, REFUSE(2)},
        {"prlimit64", {0, 0, BIT_32}, ALLOW},
        {"listen", {0, 8 | BIT_32}, REFUSE(3)},
        {"listen", {0, 9}, KILL},
    };
    stockade_profile *profile = open_profile_text(
        "version: 1\nextends: native\nsyscalls:\n"
        "- {refuse: openat, errno: 1, when: {arg0: AT_FDCWD}, reason: x}\n"
        "- {refuse: prlimit64, errno: 2, when: {arg2: 0}, reason: x}\n"
        "- {refuse: listen, errno: 3, when: {arg1: {is: 0o10, bits: 32}}, reason: x}\n"
        "- {allow: [socketcall, mmap2], reason: only on other architectures}\n");

    for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
        assert_action(profile, &expected[i]);
    stockade_profile_close(profile);
}

static uint64_t generate_random(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return *state;
}

/* Writes profile.yaml: conditional rules for system calls whose argument widths are unknown, then
 * unconditional rules for a random subset of all system calls. */
static void write_random_profile(uint64_t *seed, int conditional_rule_count)
{
    static const char *const syscall_names[] = {"splice", "select", "bind",
                                                "mbind",  "rename", "waitid"};
    static const char *const action_keys[] = {
        "allow:", "kill:", "errno: 7, refuse:", "errno: 8, refuse:"};
    FILE *file = fopen("profile.yaml", "w");
    bool ok = file && fputs("version: 1\nsyscalls:\n", file) >= 0;

    for (int i = 0; ok && i < conditional_rule_count; i++) {
        ok = fprintf(file, "- {%s %s, reason: x, when: {arg5: {is: %d, bits: 32}",
                     action_keys[generate_random(seed) % 4],
                     syscall_names[generate_random(seed) % 6], i) > 0;
        for (int argument_index = 0; ok && argument_index < 3; argument_index++) {
            uint64_t masks[] = {0, UINT64_MAX, UINT32_MAX,
                                (uint64_t)1 << generate_random(seed) % 64, generate_random(seed)};
            uint64_t mask = masks[generate_random(seed) % 5];
            uint64_t value = generate_random(seed) % 3 ? generate_random(seed) & mask : 0;

            ok = fprintf(file, ", arg%d: {mask: %lu, is: %lu, bits: 64}", argument_index, mask,
                         value) > 0;
        }
        ok = ok && fputs("}}\n", file) >= 0;
    }
    for (int number = 0, action_index = 0; ok && number < SYSCALL_NUMBER_LIMIT; number++) {
        char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);

        if (generate_random(seed) % 2)
            action_index = (int)(generate_random(seed) % 5);
        ok = !name || action_index == 4 ||
             fprintf(file, "- {%s %s, reason: x}\n", action_keys[action_index], name) > 0;
        free(name);
    }
    ck_assert(file && fclose(file) == 0 && ok);
}

static void assert_filter_matches_clauses(const struct policy *policy,
                                          const struct seccomp_data *syscall_data)
{
    uint32_t expected = policy_get_default_action(syscall_data->nr);

    for (size_t i = policy->clause_count; i--;) {
        const struct clause *clause = &policy->clauses[i];
        bool is_match = clause->syscall_number == syscall_data->nr;

        for (size_t j = 0; is_match && j < SYSCALL_ARGUMENT_COUNT; j++)
            is_match =
                (syscall_data->args[j] & clause->pattern.mask[j]) == clause->pattern.value[j];
        if (is_match)
            expected = clause->rule->action;
    }
    if (run_filter(&policy->profile, syscall_data) != expected)
        ck_abort_msg("the filter and the clauses disagree on system call %d", syscall_data->nr);
}

/* The larger profiles need jumps beyond the 255 instructions that a BPF branch can span. */
START_TEST(random_filters_apply_the_first_matching_rule)
{
    uint64_t seed = 0x9e3779b97f4a7c15 * (uint64_t)(_i + 1);
    struct stockade_error error;

    write_random_profile(&seed, 15 * _i);
    struct policy *policy = load_policy("profile.yaml", &error);
    ck_assert_msg(policy, "%s", error.message);

    struct seccomp_data syscall_data = {.arch = seccomp_arch_native()};
    for (; syscall_data.nr <= SYSCALL_NUMBER_LIMIT; syscall_data.nr++)
        assert_filter_matches_clauses(policy, &syscall_data);
    for (size_t i = 0; i < (size_t)15 * _i; i++) {
        const struct argument_pattern *pattern = &policy->clauses[i].pattern;

        syscall_data.nr = policy->clauses[i].syscall_number;
        for (size_t j = 0; j < SYSCALL_ARGUMENT_COUNT; j++)
            syscall_data.args[j] = pattern->value[j] | (generate_random(&seed) & ~pattern->mask[j]);
        for (unsigned bit = 0; syscall_data.nr >= 0 && bit < 64 * SYSCALL_ARGUMENT_COUNT; bit++) {
            syscall_data.args[bit / 64] ^= (uint64_t)1 << bit % 64;
            assert_filter_matches_clauses(policy, &syscall_data);
            syscall_data.args[bit / 64] ^= (uint64_t)1 << bit % 64;
        }
    }
    policy_free(policy);
}

START_TEST(rejects_filter_above_the_length_limit)
{
    uint64_t seed = 1;
    struct stockade_error error;

    write_random_profile(&seed, 550);
    ck_assert_ptr_null(stockade_profile_open("profile.yaml", &error));
    ASSERT_CONTAINS(error.message, "profile.yaml:1: the rules need more than 4000 BPF");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_builtin_returns_the_documented_actions);
    tcase_add_test(tests, kills_foreign_abis_and_returns_enosys_for_new_syscalls);
    tcase_add_test(tests, conditions_compare_the_bits_that_the_kernel_reads);
    tcase_add_loop_test(tests, random_filters_apply_the_first_matching_rule, 0, 12);
    tcase_add_test(tests, rejects_filter_above_the_length_limit);
}
