#include "service/broker/jobs/compiled.h"

#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "service/broker/cache.h"
#include "service/broker/compiler_version.h"
#include "service/broker/launch.h"
#include "service/shared/allocation.h"
#include "service/shared/file_io.h"

static constexpr uint64_t PROGRAM_TIMEOUT_MS = 30'000;

/* Stores the key, which covers the compiler's version, argv and source, in job->report. */
static bool compute_cache_key(struct job_context *job, const char *const *argv, const char *source,
                              size_t source_size)
{
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_state state;

    if (!get_compiler_version_digest(job, digest))
        return false;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, (const unsigned char *)CACHE_FORMAT, sizeof CACHE_FORMAT);
    crypto_hash_sha256_update(&state, digest, sizeof digest);
    for (; *argv; argv++)
        crypto_hash_sha256_update(&state, (const unsigned char *)*argv, strlen(*argv) + 1);
    crypto_hash_sha256_update(&state, (const unsigned char *)source, source_size);
    crypto_hash_sha256_final(&state, digest);
    sodium_bin2hex(job->report.build.cache_key, CACHE_KEY_SIZE, digest, CACHE_KEY_SIZE / 2);
    return true;
}

static bool run_compiler(struct job_context *job, const char *const *argv,
                         const struct cache_entry *entry)
{
    struct stockade_copy source = {"main.c", entry->source_path};
    struct stockade_copy binary = {"main", entry->binary_path};
    int64_t start_ms = get_monotonic_ms();
    struct launch launch;

    launch_init(&launch, job, argv);
    launch.request.limits.wall_time_us = job->request.timeout_ms * US_PER_MS;
    launch.request.streams[STDERR_FILENO].fd = job->fds[COMPILED_FD_DIAGNOSTICS];
    launch.request.copy_in = &source;
    launch.request.copy_out = &binary;
    launch.request.copy_in_count = launch.request.copy_out_count = 1;
    bool succeeded = launch_run(&launch, job) && job->report.result.verdict == STOCKADE_OK;
    job->report.build.duration_ms = get_monotonic_ms() - start_ms;
    return succeeded;
}

static bool build_program(struct job_context *job, struct cache_entry *entry)
{
    const char *compiler = get_compiler_name(job->request.compiler);
    const char *argv[] = {compiler, "-O2", "-o", "main", "main.c", "-lm", nullptr};
    const struct config *config = job->broker->config;
    struct job_report *report = &job->report;
    size_t size;
    AUTO_FREE char *source = read_regular_file(job->fds[COMPILED_FD_SOURCE], MAX_BODY_BYTES, &size);

    if (!source || !job->request.timeout_ms)
        return http_error_set(&report->error, 500,
                              "the broker received a malformed compile request");
    if (!compute_cache_key(job, argv, source, size))
        return false;
    report->build.was_cached =
        cache_open_entry(entry, config, report->build.cache_key, source, size);
    return report->build.was_cached ||
           (cache_stage_entry(entry, config, source, size, &report->error) &&
            run_compiler(job, argv, entry) &&
            cache_commit_entry(entry, config, report->build.cache_key, &report->error));
}

static void run_program(struct job_context *job, const struct cache_entry *entry)
{
    /* The binary is copied, not mounted, so that two runs of one program share no file. */
    struct stockade_copy binary = {"main", entry->binary_path};
    struct launch launch;

    launch_init(&launch, job, (const char *[]){"./main", nullptr});
    launch.request.limits.wall_time_us = PROGRAM_TIMEOUT_MS * US_PER_MS;
    launch.request.streams[STDOUT_FILENO].fd = job->fds[COMPILED_FD_STDOUT];
    launch.request.streams[STDERR_FILENO].fd = job->fds[COMPILED_FD_STDERR];
    launch.request.copy_in = &binary;
    launch.request.copy_in_count = 1;
    launch_run(&launch, job);
}

void run_compiled_job(struct job_context *job)
{
    const struct config *config = job->broker->config;
    struct cache_entry entry = {.directory_fd = -1};

    job->report.build.succeeded = build_program(job, &entry);
    if (job->report.build.succeeded && !job->request.build_only)
        run_program(job, &entry);
    cache_close_entry(&entry, config);
    if (job->report.build.succeeded && !job->report.build.was_cached)
        cache_enforce_limits(config);
}
