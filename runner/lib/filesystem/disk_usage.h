/* Measures what a program writes to files. Host directories have no quota, so they are scanned
 * before, during and after the run. */
#pragma once

#include "lib/sandbox/sandbox.h"

struct disk_totals {
    uint64_t used_bytes;
    uint64_t truncated_file_count; /* files of exactly the size at which RLIMIT_FSIZE stops */
};

struct disk_usage {
    bool has_host_paths;            /* the program can write to a host file or directory */
    struct disk_totals initial;     /* of those paths, before the run */
    uint64_t truncated_input_count; /* copied-in files that happen to have the truncated size */
    uint64_t added_bytes;           /* to the host paths, at the last scan */
    uint64_t host_free_bytes;       /* on their file systems, at the last scan */
    uint64_t next_scan_ns;

    bool is_over_limit; /* added_bytes has exceeded limits.scratch_bytes */
    bool has_truncated_file, is_scratch_full, is_host_disk_full;
};

/* Takes the initial measurement. Fails if a writable path contains a set-id or protected file. */
[[nodiscard]] bool disk_usage_start(struct disk_usage *usage, const struct sandbox *sandbox,
                                    const struct stockade_request *request,
                                    struct stockade_error *error);

/* is_final: the program has ended. */
[[nodiscard]] bool disk_usage_sample(struct disk_usage *usage, const struct sandbox *sandbox,
                                     bool is_final, struct stockade_error *error);
