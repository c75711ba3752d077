#include "lib/supervisor/spare_sandbox.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/filesystem/jvm_options.h"
#include "lib/supervisor/lifecycle.h"

/* Serializes all that the first stage reads from a profile. Its address is no usable key, because
 * the caller may close it and open another. Returns nullptr if memory is exhausted. */
static char *create_profile_key(const struct stockade_profile *profile, size_t *size)
{
    char *key = nullptr;
    FILE *file = open_memstream(&key, size);

    if (!file)
        return nullptr;
    (void)fprintf(file, "%d %d %d %d %d %zu%c", profile->proc, profile->runtime,
                  profile->toolchains, jvm_has_options(profile), profile->alters_namespaces,
                  profile->filter_length, 0);
    (void)fwrite(profile->filter, sizeof *profile->filter, profile->filter_length, file);
    for (const char *const *path = profile->paths; *path; path++)
        (void)fprintf(file, "p%s%c", *path, 0);
    for (const char *const *path = profile->devices; *path; path++)
        (void)fprintf(file, "d%s%c", *path, 0);

    bool has_error = ferror(file);
    if (fclose(file) == 0 && !has_error)
        return key;
    free(key);
    return nullptr;
}

void spare_create(struct spare_sandbox *spare, const struct sandbox *template, struct slot *slot,
                  const struct stockade_profile *profile)
{
    struct stockade_error ignored_error;

    spare->thread_id = gettid();
    spare->builtin_profile = profile->builtin ? profile : nullptr;
    spare->profile_key =
        profile->builtin ? nullptr : create_profile_key(profile, &spare->profile_key_size);
    spare->sandbox = sandbox_create(template->host, slot, &template->spec, profile, &ignored_error);
}

static bool is_usable(const struct spare_sandbox *spare, const struct sandbox_spec *spec,
                      const struct stockade_profile *profile)
{
    const struct sandbox *sandbox = spare->sandbox;
    size_t key_size = 0;

    if (!sandbox || spare->thread_id != gettid() || sandbox->shared.failure.error_number ||
        sandbox->shared.is_finished || memcmp(&sandbox->spec, spec, sizeof *spec) != 0 ||
        poll(&(struct pollfd){sandbox->init_pidfd, POLLIN, 0}, 1, 0) != 0 ||
        (sandbox->shared.is_first_stage_done && !sandbox->shared.launcher_shares_memory))
        return false;
    if (profile->builtin || spare->builtin_profile)
        return profile == spare->builtin_profile;

    char *key = create_profile_key(profile, &key_size);
    bool is_equal = key && spare->profile_key && key_size == spare->profile_key_size &&
                    memcmp(key, spare->profile_key, key_size) == 0;
    free(key);
    return is_equal;
}

struct sandbox *spare_take(struct spare_sandbox *spare, const struct sandbox_spec *spec,
                           const struct stockade_profile *profile)
{
    struct sandbox *sandbox = nullptr;

    if (is_usable(spare, spec, profile)) {
        sandbox = spare->sandbox;
        spare->sandbox = nullptr;
    }
    spare_discard(spare);
    return sandbox;
}

void spare_discard(struct spare_sandbox *spare)
{
    sandbox_destroy(spare->sandbox);
    free(spare->profile_key);
    *spare = (struct spare_sandbox){};
}
