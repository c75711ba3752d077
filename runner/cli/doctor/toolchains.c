#include "cli/doctor/toolchains.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/error.h"
#include "common/macros.h"
#include "common/sys.h"

#define C_SOURCE "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", 42); }\n"
/* iostream needs a recent symbol of the compiler's own C++ library, so an older library fails. */
#define CPP_SOURCE "#include <iostream>\nint main() { std::cout << 42 << '\\n'; }\n"
#define RUST_SOURCE "fn main() { println!(\"42\"); }"
#define JAVA_SOURCE "class Main { public static void main(String[] a) { System.out.println(42); } }"
/* Does not import fmt, which go would have to compile first. */
#define GO_SOURCE "package main\nfunc main() { println(42) }\n"

static const char EXPECTED_OUTPUT[] = "42\n";
/* Long enough that a toolchain does not fail because the host is slow or loaded. */
static constexpr uint64_t STEP_TIMEOUT_US = 300'000'000;
static constexpr size_t MAX_ARGUMENT_COUNT = 6;

/* Arrays, not pointers: a static PIE relocates every pointer at each start. */
typedef char argument_list[MAX_ARGUMENT_COUNT][12];

static const struct toolchain {
    char source_name[12], source[80];
    argument_list compile_command; /* empty for an interpreter */
    char artifact_name[12], run_profile[8];
    argument_list run_command;
} TOOLCHAINS[] = {
    {"main.c", C_SOURCE, {"gcc", "-o", "main", "main.c"}, "main", "native", {"/box/main"}},
    {"main.cpp", CPP_SOURCE, {"g++", "-o", "main", "main.cpp"}, "main", "native", {"/box/main"}},
    {"main.c", C_SOURCE, {"clang", "-o", "main", "main.c"}, "main", "native", {"/box/main"}},
    {"main.cpp",
     CPP_SOURCE,
     {"clang++", "-o", "main", "main.cpp"},
     "main",
     "native",
     {"/box/main"}},
    {"main.rs", RUST_SOURCE, {"rustc", "main.rs"}, "main", "native", {"/box/main"}},
    {"main.go", GO_SOURCE, {"go", "build", "main.go"}, "main", "go", {"/box/main"}},
    {"Main.java", JAVA_SOURCE, {"javac", "Main.java"}, "Main.class", "java", {"java", "Main"}},
    {"main.py", "print(42)", {}, "main.py", "python", {"python3", "main.py"}},
    {"main.js", "console.log('42')", {}, "main.js", "node", {"node", "main.js"}},
};

struct memory_file {
    int fd; /* -1, with errno set, if creation failed */
    char path[32];
};

static struct memory_file create_memory_file(const char *content)
{
    struct memory_file file = {.fd = memfd_create("doctor", MFD_CLOEXEC)};

    if (file.fd < 0)
        return file;
    (void)snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    if (!check_status(sys_write_text(file.fd, content)))
        sys_close(&file.fd);
    return file;
}

static void close_memory_file(struct memory_file *file)
{
    sys_close(&file->fd);
}

#define AUTO_CLOSE_MEMORY_FILE [[gnu::cleanup(close_memory_file)]]

static bool has_compile_step(const struct toolchain *toolchain)
{
    return toolchain->compile_command[0][0] != '\0';
}

const char *get_toolchain_name(size_t index)
{
    if (index >= ARRAY_SIZE(TOOLCHAINS))
        return nullptr;
    const struct toolchain *toolchain = &TOOLCHAINS[index];
    return has_compile_step(toolchain) ? toolchain->compile_command[0] : toolchain->run_command[0];
}

/* Runs command with input copied into /box. A compile step copies artifact out. In a run step,
 * artifact is nullptr and the output must be EXPECTED_OUTPUT. */
static enum toolchain_status run_step(const argument_list command, const char *builtin_profile,
                                      const struct stockade_copy *input,
                                      const struct stockade_copy *artifact,
                                      struct stockade_error *error)
{
    AUTO_CLOSE_MEMORY_FILE struct memory_file output_file = create_memory_file("");
    stockade_runner *runner = output_file.fd < 0 ? nullptr : stockade_runner_new(nullptr);
    const char *argv[MAX_ARGUMENT_COUNT + 1] = {};
    struct stockade_request request;
    struct stockade_result result;
    char output[256];

    if (!runner) {
        error_set_errno(error, "cannot prepare a run");
        return TOOLCHAIN_FAILED;
    }
    for (size_t i = 0; i < MAX_ARGUMENT_COUNT && *command[i]; i++)
        argv[i] = command[i];
    stockade_request_init(&request);
    request.argv = argv;
    request.profile = stockade_profile_open(builtin_profile, error); /* need not be closed */
    request.limits.cpu_time_us = request.limits.wall_time_us = STEP_TIMEOUT_US;
    request.streams[STDOUT_FILENO].fd = request.streams[STDERR_FILENO].fd = output_file.fd;
    request.copy_in = input;
    request.copy_in_count = 1;
    request.copy_out = artifact;
    request.copy_out_count = artifact != nullptr;
    stockade_run(runner, &request, &result);
    stockade_runner_free(runner);

    if (result.verdict == STOCKADE_SANDBOX_ERROR) {
        *error = result.error;
        /* ENOENT alone may also mean that an installed command lacks its interpreter. */
        return result.start_errno == ENOENT && strstr(error->message, " in PATH")
                   ? TOOLCHAIN_NOT_INSTALLED
                   : TOOLCHAIN_FAILED;
    }
    if (sys_read_text(output_file.fd, output, sizeof output) >= 0 &&
        result.verdict == STOCKADE_OK && (artifact || strcmp(output, EXPECTED_OUTPUT) == 0))
        return TOOLCHAIN_OK;
    for (char *character = output; *character; character++)
        *character = *character < ' ' || *character > '~' ? ' ' : *character;
    error_set(error, "%s ended as %s%s%s under the profile %s, and printed: %s", argv[0],
              stockade_verdict_name(result.verdict), *result.violation.syscall ? " for " : "",
              result.violation.syscall, builtin_profile, output);
    return TOOLCHAIN_FAILED;
}

enum toolchain_status probe_toolchain(size_t index, struct stockade_error *error)
{
    const struct toolchain *toolchain = &TOOLCHAINS[index];
    AUTO_CLOSE_MEMORY_FILE struct memory_file source_file = create_memory_file(toolchain->source);
    AUTO_CLOSE_MEMORY_FILE struct memory_file artifact_file = create_memory_file("");
    const struct stockade_copy source = {toolchain->source_name, source_file.path};
    const struct stockade_copy artifact = {toolchain->artifact_name, artifact_file.path};

    if (source_file.fd < 0 || artifact_file.fd < 0) {
        error_set_errno(error, "cannot create a memfd");
        return TOOLCHAIN_FAILED;
    }
    if (!has_compile_step(toolchain))
        return run_step(toolchain->run_command, toolchain->run_profile, &source, nullptr, error);

    enum toolchain_status status =
        run_step(toolchain->compile_command, "compile", &source, &artifact, error);
    if (status != TOOLCHAIN_OK)
        return status;
    /* The compiler is installed, so a missing runtime is a failure too. */
    status = run_step(toolchain->run_command, toolchain->run_profile, &artifact, nullptr, error);
    return status == TOOLCHAIN_OK ? TOOLCHAIN_OK : TOOLCHAIN_FAILED;
}
