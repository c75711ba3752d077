/* The privilege boundary: everything that the unprivileged front can request from the broker.
 *
 * A request is one datagram that contains a struct broker_request and carries descriptors. The
 * first descriptor is the job socket. The broker sends each struct job_report to it, and cancels
 * the job when the front shuts the socket down or exits.
 *
 * A request cannot select a profile, a layer, an identity or a host program. The only path in one
 * is the cwd of JOB_EXEC, which the broker validates itself.
 */
#pragma once

#include "service/shared/http_error.h"
#include "service/shared/units.h"
#include "service/shared/uuid.h"
#include "stockade.h"

static constexpr uint32_t MAX_TIMEOUT_MS = 600'000;
static constexpr size_t MAX_BODY_BYTES = 6 * MIB;
static constexpr size_t CACHE_KEY_SIZE = 25; /* includes the NUL */

/* The sockets that carry requests. JOB_EXEC has its own, so that the workers that read it can
 * prepare the next sandbox in advance. */
enum broker_channel { CHANNEL_EXEC, CHANNEL_OTHER, CHANNEL_COUNT };

enum job_kind {
    JOB_PROBE,     /* reports whether sandboxes and the configured directories are usable */
    JOB_READINESS, /* JOB_PROBE, and also tests each enum tool */
    JOB_EXEC,
    JOB_PYTHON,
    JOB_BASH,
    JOB_COMPILED,
    JOB_DEBUG,
    JOB_KIND_COUNT,
};

/* The indices of the descriptors that follow the job socket. The two probes have none. */
enum {
    EXEC_FD_STRINGS, /* a file of NUL-terminated strings: cwd, the arguments, the environment */
    EXEC_FD_STDOUT,
    EXEC_FD_STDERR,
    EXEC_FD_COUNT,
};
enum { INTERPRETER_FD_CONTROL, INTERPRETER_FD_BRIDGE, INTERPRETER_FD_COUNT };
enum {
    COMPILED_FD_SOURCE,
    COMPILED_FD_STDOUT,
    COMPILED_FD_STDERR,
    COMPILED_FD_DIAGNOSTICS,
    COMPILED_FD_COUNT,
};
enum {
    DEBUG_FD_SOURCE,
    DEBUG_FD_MI,
    DEBUG_FD_PROGRAM_OUTPUT,
    DEBUG_FD_DIAGNOSTICS,
    DEBUG_FD_COUNT,
};

enum compiler { COMPILER_CC, COMPILER_GCC, COMPILER_CLANG, COMPILER_TCC, COMPILER_COUNT };

static inline const char *get_compiler_name(enum compiler compiler)
{
    return (const char *[]){"cc", "gcc", "clang", "tcc"}[compiler];
}

/* The host programs on which routes depend. */
enum tool { TOOL_BASH, TOOL_PYTHON, TOOL_CC, TOOL_GDB, TOOL_COUNT };
enum tool_state { TOOL_UNTESTED, TOOL_USABLE, TOOL_NOT_INSTALLED, TOOL_CANNOT_RUN };

static inline const char *get_tool_name(enum tool tool)
{
    return (const char *[]){"bash", "python3", "cc", "gdb"}[tool];
}

/* The fields are integers, not enums or bools, because the front may send any bit pattern. */
struct broker_request {
    uint32_t kind;           /* enum job_kind */
    uint32_t timeout_ms;     /* JOB_EXEC, and the compiler of JOB_COMPILED */
    uint32_t argument_count; /* JOB_EXEC */
    uint32_t report_start;   /* JOB_EXEC: also send a report when the working directory is ready */
    uint32_t compiler;       /* JOB_COMPILED, JOB_DEBUG: enum compiler */
    uint32_t build_only;     /* JOB_COMPILED */
    char id[UUID_SIZE];      /* JOB_EXEC, JOB_DEBUG: the name of the working directory */
};

struct job_report {
    bool is_final; /* false only in the report that report_start requests */
    struct http_error error;
    bool has_run; /* JOB_EXEC: result is valid, and any error occurred in the copy-back */
    struct stockade_result result;
    struct {
        bool succeeded; /* if false, result describes the compiler's run */
        bool was_cached;
        int64_t duration_ms;
        char cache_key[CACHE_KEY_SIZE];
    } build;
    struct {
        bool has_workspaces_root, has_private_root;
        bool has_all_layers, has_unique_uid;
        size_t cache_entry_count;
        enum tool_state tools[TOOL_COUNT]; /* JOB_READINESS */
    } probe;
};
