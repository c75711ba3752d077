#include "service/broker/compiler_version.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "common/sys.h"
#include "service/broker/launch.h"
#include "service/broker/tools.h"
#include "service/shared/allocation.h"
#include "service/shared/file_io.h"

static constexpr uint64_t VERSION_TIMEOUT_MS = 30'000;

struct compiler_version {
    unsigned char metadata_digest[crypto_hash_sha256_BYTES];
    unsigned char output_digest[crypto_hash_sha256_BYTES];
};

static pthread_mutex_t cached_versions_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct compiler_version cached_versions[COMPILER_COUNT];

/* The digest changes whenever any executable called name in the search path does. */
static void hash_file_metadata(const struct broker *broker, const char *name,
                               unsigned char digest[crypto_hash_sha256_BYTES])
{
    crypto_hash_sha256_state state;
    struct stat metadata;

    crypto_hash_sha256_init(&state);
    for (size_t offset = 0; (offset = find_executable(broker, name, offset, &metadata));) {
        int64_t fields[] = {metadata.st_ino, metadata.st_size, metadata.st_ctim.tv_sec,
                            metadata.st_ctim.tv_nsec};
        crypto_hash_sha256_update(&state, (const unsigned char *)fields, sizeof fields);
    }
    crypto_hash_sha256_final(&state, digest);
}

static bool hash_version_output(struct job_context *job, const char *name,
                                unsigned char digest[crypto_hash_sha256_BYTES])
{
    AUTO_CLOSE int output_fd = create_memory_file("", 0);
    struct http_error *error = &job->report.error;
    struct launch launch;
    size_t size;

    if (output_fd < 0)
        return http_error_set_errno(error, "cannot create a file for the output of %s -v", name);
    launch_init(&launch, job, (const char *[]){name, "-v", nullptr});
    launch.request.limits.wall_time_us = VERSION_TIMEOUT_MS * US_PER_MS;
    launch.request.streams[STDOUT_FILENO].fd = launch.request.streams[STDERR_FILENO].fd = output_fd;
    if (!launch_run(&launch, job))
        return false;
    AUTO_FREE char *output = read_regular_file(output_fd, MIB, &size);
    if (job->report.result.verdict != STOCKADE_OK || !output)
        return http_error_set(error, 500, "the compiler %s is not installed, or does not run",
                              name);
    crypto_hash_sha256(digest, (const unsigned char *)output, size);
    return true;
}

bool get_compiler_version_digest(struct job_context *job,
                                 unsigned char digest[crypto_hash_sha256_BYTES])
{
    const char *name = get_compiler_name(job->request.compiler);
    unsigned char metadata_digest[crypto_hash_sha256_BYTES];

    hash_file_metadata(job->broker, name, metadata_digest);
    pthread_mutex_lock(&cached_versions_mutex);
    struct compiler_version version = cached_versions[job->request.compiler];
    pthread_mutex_unlock(&cached_versions_mutex);

    if (memcmp(version.metadata_digest, metadata_digest, sizeof metadata_digest) != 0) {
        if (!hash_version_output(job, name, version.output_digest))
            return false;
        memcpy(version.metadata_digest, metadata_digest, sizeof metadata_digest);
        pthread_mutex_lock(&cached_versions_mutex);
        cached_versions[job->request.compiler] = version;
        pthread_mutex_unlock(&cached_versions_mutex);
    }
    memcpy(digest, version.output_digest, sizeof version.output_digest);
    return true;
}
