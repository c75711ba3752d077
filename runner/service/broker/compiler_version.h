/* Identifies a compiler's version, for the keys of the compile cache. */
#pragma once

#include <sodium.h>

#include "service/broker/job_context.h"

/* Sets digest to the SHA-256 of what job->request.compiler prints for -v in a sandbox. The digest
 * is cached until the compiler's file changes. On failure, sets job->report.error. */
[[nodiscard]] bool get_compiler_version_digest(struct job_context *job,
                                               unsigned char digest[crypto_hash_sha256_BYTES]);
