/* A job is the parsed options of one command line or batch request. It owns the storage that its
 * stockade_request points to. */
#pragma once

#include "cli/array.h"
#include "stockade.h"

struct job {
    struct stockade_request request; /* job_get_request sets its env, paths and copies */
    struct array argv, env;          /* of const char * */
    struct array paths;              /* of struct stockade_path */
    struct array copy_in, copy_out;  /* of struct stockade_copy */
    struct array owned_strings;      /* of char *; see job_format_string */
    const char *profile_name;        /* a built-in name or a path */
    const char *result_path;
    const char *log_path;
    int result_fd; /* -1 if not given */
    int log_level; /* -1 if not given */

    /* Options that configure the command, not the run. */
    int worker_count;
    bool pin_workers, print_json, layers_only, print_help;
    const char *export_format;
    const char *export_path;
};

void job_init(struct job *job);
void job_free(struct job *job);

/* Initializes job with the options in defaults, which must outlive it. The caller frees job even
 * on failure. */
[[nodiscard]] bool job_init_from_defaults(struct job *job, const struct job *defaults,
                                          struct stockade_error *error);

/* Returns a formatted string that is valid until job_free, or nullptr if allocation fails. */
[[nodiscard, gnu::format(printf, 3, 4)]]
const char *job_format_string(struct job *job, struct stockade_error *error, const char *format,
                              ...);

/* Returns the complete request, which is valid until job is modified. */
struct stockade_request *job_get_request(struct job *job);
