#include "lib/child/synchronization.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>

static void futex_wait_for_minimum(atomic_uint *word, unsigned minimum)
{
    for (unsigned value = *word; value < minimum; value = *word)
        SYS(futex, word, FUTEX_WAIT_PRIVATE, value);
}

void futex_store_and_wake(atomic_uint *word, unsigned value)
{
    *word = value;
    SYS(futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

long wake_supervisor(const struct sandbox_config *config)
{
    const uint64_t increment = 1;

    return SYS(write, config->event_fd, &increment, sizeof increment);
}

static long wait_for_stage(struct shared_state *shared, enum setup_stage stage)
{
    futex_wait_for_minimum(&shared->stage, stage);
    return shared->stop_requested ? -ECANCELED : 0;
}

/* Only a rootless init needs config->identity before it creates the mount namespace. */
long wait_for_identity(const struct sandbox_config *config, struct shared_state *shared)
{
    return config->host.is_rootless ? wait_for_stage(shared, STAGE_SLOT_READY) : 0;
}

long wait_for_slot(const struct sandbox_config *, struct shared_state *shared)
{
    return wait_for_stage(shared, STAGE_SLOT_READY);
}

long wait_for_profile(const struct sandbox_config *, struct shared_state *shared)
{
    return wait_for_stage(shared, STAGE_PROFILE_READY);
}

long wait_for_request(const struct sandbox_config *config, struct shared_state *shared)
{
    shared->is_first_stage_done = true;
    if (shared->stage < STAGE_REQUEST_READY)
        TRY(wake_supervisor(config));
    return wait_for_stage(shared, STAGE_REQUEST_READY);
}

long release_launcher(const struct sandbox_config *, struct shared_state *shared)
{
    futex_store_and_wake(&shared->is_launcher_released, true);
    return 0;
}

long wait_for_release(const struct sandbox_config *config, struct shared_state *shared)
{
    /* The supervisor must start polling seccomp_listener_fd. */
    if (config_has_layer(config, STOCKADE_LAYER_SECCOMP))
        TRY(wake_supervisor(config));
    futex_wait_for_minimum(&shared->is_launcher_released, true);
    return 0;
}

long report_imminent_exec(const struct sandbox_config *config, struct shared_state *shared)
{
    /* With a filter, the exec itself notifies the supervisor, which then sets started_ns. */
    if (config_has_layer(config, STOCKADE_LAYER_SECCOMP)) {
        shared->is_exec_imminent = true;
        return 0;
    }

    long now_ns = sys_get_monotonic_ns();
    TRY(now_ns);
    shared->started_ns = (uint64_t)now_ns;
    shared->is_exec_imminent = true;
    return wake_supervisor(config);
}
