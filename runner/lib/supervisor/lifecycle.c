#include "lib/supervisor/lifecycle.h"

#include <signal.h>
#include <stdlib.h>

#include "common/clock.h"
#include "lib/child/synchronization.h"
#include "lib/filesystem/mapping_list.h"
#include "lib/filesystem/profile_mappings.h"
#include "lib/filesystem/scratch.h"
#include "lib/layers/cgroup/groups.h"
#include "lib/layers/cgroup/parent.h"
#include "lib/layers/landlock.h"
#include "lib/layers/remedy.h"
#include "lib/layers/user.h"
#include "lib/sandbox/init_process.h"

static_assert(CGROUP_V1_HIERARCHY_COUNT == CONTROLLER_COUNT);

static bool prepare_identity(struct sandbox *sandbox, struct stockade_error *error)
{
    struct sandbox_config *config = &sandbox->config;

    user_select_identity(config, sandbox->slot->uid, sandbox->spec.uid, sandbox->spec.gid);
    if (!user_has_own_host_uid(config))
        return true;

    const struct id_map map = {config->identity.uid, config->identity.gid, sandbox->slot->uid};
    long status = config->reuses_namespaces ? slot_open_user_namespace(sandbox->slot, &map)
                                            : namespace_create(NAMESPACE_USER, &map);
    return check_status(sys_store_fd(&config->identity.user_namespace_fd, status)) ||
           error_set_errno(error, "cannot create a user namespace") ||
           append_layer_remedy(error, STOCKADE_LAYER_USER);
}

static bool prepare_cgroup(struct sandbox *sandbox, struct stockade_error *error)
{
    struct cgroup *cgroup = &sandbox->slot->cgroup;

    if (!cgroup_acquire(cgroup, &sandbox->host->cgroup_parent, error))
        return false;
    if (cgroup->is_v2)
        sandbox->config.cgroup_v2_fd = cgroup->groups[0].directory_fd;
    else
        for (size_t i = 0; i < CONTROLLER_COUNT; i++)
            sandbox->config.cgroup_v1_tasks_fds[i] = cgroup->file_fds[CGROUP_MEMORY_TASKS + i];
    return true;
}

static bool build_first_stage(struct sandbox *sandbox, const struct stockade_profile *profile,
                              struct stockade_error *error)
{
    struct sandbox_config *config = &sandbox->config;
    struct host *host = sandbox->host;
    bool has_cgroup = config_has_layer(config, STOCKADE_LAYER_CGROUP);

    if (has_cgroup && !cgroup_detect_version(&host->cgroup_parent, error))
        return false;

    /* Init starts as early as possible, so that its work overlaps with the supervisor's. */
    scratch_set_initial_size(sandbox, profile->limits.scratch_bytes);
    if (!slot_prepare_for_init(sandbox->slot, host, config, error) || !init_spawn(sandbox, error))
        return false;

    if (!slot_prepare_resources(sandbox->slot, host, config, error) ||
        !prepare_identity(sandbox, error) ||
        !seccomp_build_filter(config, profile, sandbox->spec.guard, host->memory_bytes, error))
        return false;
    if (config_has_layer(config, STOCKADE_LAYER_LANDLOCK) &&
        !landlock_open_ruleset(&config->landlock, &host->landlock_abi_version, error))
        return false;
    if (!scratch_create_host_directory(sandbox, error))
        return false;
    /* On cgroup v2 the launcher is created inside its group. On v1 it joins after its release, so
     * it can start before the groups exist. */
    bool is_v2 = host->cgroup_parent.is_v2;
    if (has_cgroup && is_v2 && !prepare_cgroup(sandbox, error))
        return false;
    futex_store_and_wake(&sandbox->shared.stage, STAGE_SLOT_READY);

    if (!map_profile_paths(sandbox, profile, error))
        return false;
    futex_store_and_wake(&sandbox->shared.stage, STAGE_PROFILE_READY);

    return !has_cgroup || is_v2 ||
           (cgroup_locate_parent(&host->cgroup_parent, error) && prepare_cgroup(sandbox, error));
}

/* A namespace is reused only if the program has no means to change its state. */
static bool can_reuse_namespaces(unsigned layers, const struct stockade_profile *profile)
{
    const unsigned required_layers = STOCKADE_LAYER_SECCOMP | STOCKADE_LAYER_USER;

    return (layers & required_layers) == required_layers && !profile->alters_namespaces;
}

struct sandbox *sandbox_create(struct host *host, struct slot *slot,
                               const struct sandbox_spec *spec,
                               const struct stockade_profile *profile, struct stockade_error *error)
{
    struct sandbox *sandbox = malloc(sizeof *sandbox);

    if (!sandbox) {
        error_set_errno(error, "cannot allocate a sandbox");
        return nullptr;
    }
    *sandbox = (struct sandbox){
        .config =
            {
                .layers = spec->layers,
                .host = host->properties,
                .event_fd = -1,
                .mounts_proc = profile->proc,
                .resets_oom_score = spec->resets_oom_score,
                .reuses_namespaces = can_reuse_namespaces(spec->layers, profile),
                .identity.user_namespace_fd = -1,
                .namespace_fds = {-1, -1, -1, -1},
                .landlock.fd = -1,
                .cgroup_v2_fd = -1,
                .cgroup_v1_tasks_fds = {-1, -1, -1},
                .launch.program_fd = -1,
            },
        .shared =
            {
                .config = &sandbox->config,
                .root_fd = -1,
                .box_fd = -1,
                .scratch_context_fd = -1,
                .children_list_fd = -1,
                .wait_status = SIGKILL, /* if init is killed before it reaps the program */
                .seccomp_listener_fd = -1,
            },
        .spec = *spec,
        .host = host,
        .slot = slot,
        .init_pidfd = -1,
        .created_ns = get_monotonic_ns(),
    };
    if (build_first_stage(sandbox, profile, error))
        return sandbox;
    sandbox_destroy(sandbox);
    return nullptr;
}

void sandbox_close_files(struct sandbox *sandbox)
{
    mappings_free(&sandbox->shared.profile_mappings);
    mappings_free(&sandbox->shared.request_mappings);
    scratch_remove_host_directory(sandbox);
    sys_close(&sandbox->config.launch.program_fd);
    sys_close(&sandbox->config.landlock.fd);
    sys_close(&sandbox->shared.scratch_context_fd);
    sys_close(&sandbox->shared.root_fd);
    sys_close(&sandbox->shared.box_fd);
}

void sandbox_destroy(struct sandbox *sandbox)
{
    if (!sandbox)
        return;
    if (!sandbox->shared.is_finished)
        init_reap(sandbox);

    /* A finished init uses only event_fd, so the other descriptors are closed while it exits. */
    struct sandbox_config *config = &sandbox->config;
    int listener_fd = sandbox->shared.seccomp_listener_fd;
    sandbox_close_files(sandbox);
    sys_close(&listener_fd);
    sys_close(&config->identity.user_namespace_fd);
    sys_close(&sandbox->shared.children_list_fd);
    init_reap(sandbox);
    sys_close(&config->event_fd);
    string_list_free(&config->launch.env);
    string_list_free(&config->jvm_wrappers);
    string_list_free(&sandbox->added_arguments);
    free((void *)config->launch.argv);
    free(config->launch.program);
    free(config->seccomp_filter.filter);
    free(sandbox->hidden_library);
    free(sandbox);
}
