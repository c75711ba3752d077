/* libstockade: run an untrusted program confined, and measure it.
 *
 *     stockade_runner *runner = stockade_runner_new(NULL);
 *     struct stockade_request request;
 *     struct stockade_result result;
 *
 *     stockade_request_init(&request);
 *     request.argv = (const char *[]){"/judge/a.out", NULL};
 *     request.streams[0].path = "/judge/1.in";
 *     request.streams[1].path = "/judge/1.out";
 *     request.limits.cpu_time_us = 1000000;
 *     stockade_run(runner, &request, &result);
 *     puts(stockade_verdict_name(result.verdict));
 *     stockade_runner_free(runner);
 *
 * Give each thread its own runner; profiles and logs may be shared. The library has no global
 * state, installs no signal handler, raises no SIGCHLD and never exits. Its children share the
 * caller's memory until they exec, so a run costs the same in a large process. For that reason the
 * kernel marks a root caller as not dumpable (see PR_SET_DUMPABLE) at its first run.
 */
#ifndef STOCKADE_H
#define STOCKADE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define STOCKADE_VERSION "0.1.0"

/* What failed, why, and the remedy where there is one. */
struct stockade_error {
    char message[512];
};

/* ---- Layers ---- */

enum stockade_layer {
    STOCKADE_LAYER_SECCOMP = 1 << 0,
    STOCKADE_LAYER_LANDLOCK = 1 << 1,
    STOCKADE_LAYER_MOUNT = 1 << 2,
    STOCKADE_LAYER_NETWORK = 1 << 3,
    STOCKADE_LAYER_PID = 1 << 4,
    STOCKADE_LAYER_IPC = 1 << 5,
    STOCKADE_LAYER_USER = 1 << 6,
    STOCKADE_LAYER_CGROUP = 1 << 7,
    STOCKADE_LAYER_RLIMIT = 1 << 8,
    STOCKADE_ALL_LAYERS = (1 << 9) - 1,
};

/* "seccomp", "landlock"...; NULL unless exactly one layer is given. */
const char *stockade_layer_name(unsigned layer);

/* ---- Limits ---- */

#define STOCKADE_DEFAULT ((uint64_t)0)  /* take the profile's value */
#define STOCKADE_UNLIMITED (UINT64_MAX) /* disable the limit */

struct stockade_limits {
    uint64_t cpu_time_us;   /* user plus system, over the whole process tree */
    uint64_t wall_time_us;  /* from exec */
    uint64_t memory_bytes;  /* touched memory, files in /box included; no cache */
    uint64_t stack_bytes;   /* of the main thread */
    uint64_t output_bytes;  /* for each standard stream, and for each file */
    uint64_t processes;     /* processes and threads alive at once */
    uint64_t scratch_bytes; /* the size of /box, and what may be added to writable paths */
};

enum stockade_limit {
    STOCKADE_LIMIT_CPU_TIME = 1 << 0,
    STOCKADE_LIMIT_WALL_TIME = 1 << 1,
    STOCKADE_LIMIT_MEMORY = 1 << 2,
    STOCKADE_LIMIT_OUTPUT = 1 << 3,
    STOCKADE_LIMIT_PROCESSES = 1 << 4,
    STOCKADE_LIMIT_SCRATCH = 1 << 5,
    STOCKADE_ALL_LIMITS = (1 << 6) - 1,
};

/* "cpu-time", "wall-time", "memory", "output", "processes" or "scratch"; else NULL. */
const char *stockade_limit_name(unsigned limit);

/* Parse a limit such as "1.5s", "256M", "16" or "none". Zero is rejected. */
bool stockade_parse_duration(const char *text, uint64_t *us, struct stockade_error *error);
bool stockade_parse_size(const char *text, uint64_t *bytes, struct stockade_error *error);
bool stockade_parse_count(const char *text, uint64_t *count, struct stockade_error *error);

/* ---- Profiles ---- */

/* Default limits, visible paths, environment and a system call filter. Immutable. */
typedef struct stockade_profile stockade_profile;

/* A built-in profile by name, else a YAML file by path. NULL on failure. */
stockade_profile *stockade_profile_open(const char *name_or_path, struct stockade_error *error);
void stockade_profile_close(stockade_profile *profile);

/* The limits that STOCKADE_DEFAULT stands for. profile may be NULL for "native". */
struct stockade_limits stockade_profile_limits(const stockade_profile *profile);

/* The names of the built-in profiles, from index 0 until NULL. */
const char *stockade_profile_builtin_name(size_t index);

enum stockade_export_format {
    STOCKADE_EXPORT_YAML, /* with everything it extends written out */
    STOCKADE_EXPORT_JSON, /* the same content, for programs */
    STOCKADE_EXPORT_BPF,  /* an array of struct sock_filter */
    STOCKADE_EXPORT_OCI,  /* the seccomp object of the OCI runtime specification */
};

/* Writes a profile, named as for stockade_profile_open, to a descriptor. */
bool stockade_profile_export(const char *name_or_path, enum stockade_export_format format, int fd,
                             struct stockade_error *error);

/* ---- Logging ---- */

enum stockade_log_level {
    STOCKADE_LOG_DEBUG,
    STOCKADE_LOG_INFO,
    STOCKADE_LOG_WARN,
    STOCKADE_LOG_ERROR,
};

struct stockade_log {
    int fd;                        /* open for appending */
    enum stockade_log_level level; /* lower levels are dropped */
};

/* Writes one line atomically, even if many processes share the file. Control characters and invalid
 * UTF-8 are escaped, so no text can forge a line. Does nothing if log is NULL. */
void stockade_log(const struct stockade_log *log, enum stockade_log_level level, const char *format,
                  ...) __attribute__((format(printf, 3, 4)));

/* ---- Requests ---- */

/* A standard stream: the file at path, else fd, else (fd is -1) /dev/null. Output always passes
 * through the runner, which counts it; the program sees a pipe. */
struct stockade_stream {
    const char *path;
    int fd;
    /* Transfers ownership of fd: the runner closes it once the stream has ended, whatever the
     * verdict. A peer on a pipe then sees the end without waiting for stockade_run to return. */
    bool close_fd;
};

/* A host file or directory that the program can see. */
struct stockade_path {
    const char *path;   /* NULL with inside set: an empty directory in the scratch space */
    const char *inside; /* where it appears; NULL for the same path. Needs the mount layer. */
    bool writable;
    /* Lets the program create symbolic links, FIFOs and sockets there. The caller must then never
     * follow a path through it, nor name one in a request. */
    bool allow_links;
};

/* A regular file copied into /box before the run, or out of it afterwards. */
struct stockade_copy {
    const char *name; /* relative to /box */
    const char *path; /* on the host */
};

#define STOCKADE_MAX_EXTRA_FDS 8

struct stockade_request {
    const char *const *argv;         /* ends with NULL; a bare argv[0] is looked up in PATH */
    const char *const *env;          /* "K=V", overriding the profile's; ends with NULL; or NULL */
    const stockade_profile *profile; /* NULL for "native" */
    struct stockade_limits limits;
    struct stockade_stream streams[3];
    const int *extra_fds; /* given to the program as 3, 4...; not counted, not closed */
    size_t extra_fd_count;
    const struct stockade_path *paths;
    size_t path_count;
    const struct stockade_copy *copy_in;
    size_t copy_in_count;
    const struct stockade_copy *copy_out; /* empty if the program did not create the file */
    size_t copy_out_count;
    /* The caller's result and log files. The run is rejected if the program could write to
     * one of these, through a stream, a copy or a writable path. */
    const int *protected_fds;
    size_t protected_fd_count;
    /* Looks for argv[0] inside the sandbox only, and exposes no more of the host than the profile
     * does. */
    bool program_inside;
    const char *workdir; /* as the program sees it; NULL for /box */
    unsigned without;    /* layers to disable */
    uint32_t uid, gid;   /* what the program sees itself as; 0 for its host identity */
    int cpu;             /* the core to pin the program to, or -1 */
    int cancel_fd;       /* the run is cancelled once this polls readable or hung up; or -1 */
};

/* Every layer on, the profile's limits, and all streams on /dev/null. */
void stockade_request_init(struct stockade_request *request);

/* Opens a file for writing as the runner does: close-on-exec, created if missing, and never through
 * a final symbolic link outside /dev and /proc. flags adds O_TRUNC or O_APPEND. -1 on failure. */
int stockade_open_output(const char *path, int flags, struct stockade_error *error);

/* ---- Results ---- */

/* In order of precedence: the first that applies wins. */
enum stockade_verdict {
    STOCKADE_CANCELLED,
    STOCKADE_SANDBOX_ERROR,
    STOCKADE_FORBIDDEN_SYSCALL,
    STOCKADE_MEMORY_LIMIT,
    STOCKADE_OUTPUT_LIMIT,
    STOCKADE_CPU_TIME_LIMIT,
    STOCKADE_WALL_TIME_LIMIT,
    STOCKADE_RUNTIME_ERROR,
    STOCKADE_OK,
};

/* "ok", "memory-limit"... */
const char *stockade_verdict_name(enum stockade_verdict verdict);

struct stockade_violation {
    char syscall[40]; /* "unknown" if the program withdrew the call before it could be read */
    char arch[16];
    uint64_t args[6];
};

struct stockade_result {
    enum stockade_verdict verdict;
    int exit_code; /* -1 unless the program exited */
    int signal;    /* 0 unless a signal ended it */
    uint64_t cpu_time_us;
    uint64_t wall_time_us;
    uint64_t wait_time_us; /* spent waiting for a core, by the thread that waited longest */
    uint64_t memory_bytes;
    /* CLOCK_MONOTONIC when the program closed its standard output or ended, taken before any peer
     * can notice. Of two programs joined by pipes, the lower value ended first. */
    uint64_t ended_at_ns;
    bool broken_pipe;    /* the reader of its output closed the pipe */
    bool shared_uid;     /* rootless: the program had the caller's host uid */
    unsigned layers;     /* those that were enabled */
    unsigned limits_hit; /* enum stockade_limit */
    int start_errno;     /* with STOCKADE_SANDBOX_ERROR: why argv[0] could not be started, or 0 */
    struct stockade_violation violation; /* with STOCKADE_FORBIDDEN_SYSCALL */
    struct stockade_error error;         /* with STOCKADE_SANDBOX_ERROR */
};

/* ---- Running ---- */

typedef struct stockade_runner stockade_runner;

struct stockade_options {
    /* Where idle slots are kept. NULL for $STOCKADE_STATE_DIR, else /run/stockade for root, else a
     * directory of the user's own. */
    const char *state_dir;
    /* On cgroup v2, a delegated group that holds no process. NULL for $STOCKADE_CGROUP, else the
     * caller's own group, or one from systemd where that cannot be used. */
    const char *cgroup;
    const struct stockade_log *log; /* must outlive the runner; NULL for no logging */
    /* While a program runs, build the next sandbox for the same profile, layers and identity. */
    bool prepare_ahead;
};

/* options may be NULL. Returns NULL only when out of memory. */
stockade_runner *stockade_runner_new(const struct stockade_options *options);
void stockade_runner_free(stockade_runner *runner);

/* Runs one program to its end and returns result->verdict. Every failure is a result. When this
 * returns, or the calling thread dies, no process of the program is left. */
enum stockade_verdict stockade_run(stockade_runner *runner, const struct stockade_request *request,
                                   struct stockade_result *result);

/* The directories in which a bare argv[0] is looked up, separated by colons: those of the host
 * configuration, then PATH, then the usual ones of Go and Rust. Free it with free(). NULL on
 * failure. */
char *stockade_get_search_path(struct stockade_error *error);

/* Removes the idle slots and counts them; slots in use stay. options may be NULL. */
bool stockade_clean(const struct stockade_options *options, size_t *removed,
                    struct stockade_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
