/* A sandbox whose first stage is built while the previous program runs. */
#pragma once

#include "lib/sandbox/sandbox.h"

struct spare_sandbox {
    struct sandbox *sandbox; /* nullptr if there is none */
    pid_t thread_id;         /* its init dies with the thread that created it */
    /* Its profile: a built-in one, or else the serialized settings of another. */
    const struct stockade_profile *builtin_profile;
    char *profile_key;
    size_t profile_key_size;
};

/* Creates a sandbox like template in another slot. A failure leaves spare->sandbox nullptr; the
 * next run then encounters the same failure and reports it. */
void spare_create(struct spare_sandbox *spare, const struct sandbox *template, struct slot *slot,
                  const struct stockade_profile *profile);

/* Returns the sandbox if it matches spec and profile, else nullptr. spare is then empty. */
struct sandbox *spare_take(struct spare_sandbox *spare, const struct sandbox_spec *spec,
                           const struct stockade_profile *profile);

void spare_discard(struct spare_sandbox *spare);
