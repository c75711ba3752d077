/* Copies a workspace to a private directory, and copies the changes back.
 *
 * Both trees are untrusted. Every operation names one entry relative to an open directory. No
 * symbolic link is followed, special files are skipped, and only the permission bits of a mode are
 * preserved. After an entry fails the copy continues, and error describes the first failure.
 */
#pragma once

#include <sodium.h>
#include <sys/types.h>

#include "stockade.h"

/* Hashes of the path and metadata of each entry in the initial copy. An entry whose hash still
 * matches is not copied back, so that a job does not overwrite concurrent changes by others.
 * Initialize it to zero, and free fingerprints after use. */
struct copy_manifest {
    unsigned char hash_key[crypto_shorthash_KEYBYTES];
    uint64_t *fingerprints;
    size_t count, capacity;
};

[[nodiscard]] bool copy_to_private_directory(int workspace_fd, int private_fd,
                                             struct copy_manifest *manifest,
                                             struct stockade_error *error);

/* uid and gid become the owner of each entry that this creates. */
[[nodiscard]] bool copy_from_private_directory(int private_fd, int workspace_fd,
                                               struct copy_manifest *manifest, uid_t uid, gid_t gid,
                                               struct stockade_error *error);
