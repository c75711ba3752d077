/* The security model: every step from the caller's privileges to the confined program, in order. */
#include "lib/child/setup.h"

#include "common/macros.h"
#include "lib/child/exec.h"
#include "lib/child/inherited_state.h"
#include "lib/child/jvm_wrappers.h"
#include "lib/child/launcher_spawn.h"
#include "lib/child/layers/cgroup.h"
#include "lib/child/layers/landlock.h"
#include "lib/child/layers/mount.h"
#include "lib/child/layers/namespaces.h"
#include "lib/child/layers/rlimit.h"
#include "lib/child/layers/seccomp.h"
#include "lib/child/layers/user.h"
#include "lib/child/procfs.h"
#include "lib/child/reaper.h"
#include "lib/child/scratch_directories.h"
#include "lib/child/synchronization.h"

struct step {
    unsigned layer;     /* the step is skipped if this layer is disabled; 0 to run it always */
    const char *action; /* completes the error message "cannot ..." */
    setup_step *run;
};

static setup_step start_launcher;

static const struct step init_steps[] = {
    {0, "set init's parent-death signal", set_init_death_signal},
    {0, "become the reaper of orphaned processes", reaper_prepare},
    {STOCKADE_LAYER_USER, "wait for the program's identity", wait_for_identity},
    {STOCKADE_LAYER_USER, "map the caller into a user namespace", user_map_rootless_ids},
    {STOCKADE_LAYER_MOUNT, "create a mount namespace", mount_create_root},
    {0, "wait for the slot", wait_for_slot},
    {0, "start the program's process", start_launcher},
    {STOCKADE_LAYER_MOUNT, "create the scratch directories", scratch_create_directories},
    {STOCKADE_LAYER_MOUNT, "mount /proc", mount_proc},
    {0, "wait for the profile", wait_for_profile},
    {STOCKADE_LAYER_MOUNT, "mount", mount_profile_mappings},
    {STOCKADE_LAYER_MOUNT, "mount the JVM wrapper scripts", jvm_wrappers_mount},
    {0, "wait for the request", wait_for_request},
    {STOCKADE_LAYER_MOUNT, "mount", mount_request_mappings},
    {STOCKADE_LAYER_MOUNT, "mount the JVM wrapper scripts", jvm_wrappers_remount},
    {STOCKADE_LAYER_MOUNT, "detach the host's file system", mount_detach_host},
    {STOCKADE_LAYER_RLIMIT, "set the limit on", rlimit_apply_all},
    {0, "pin the program to its core", set_cpu_affinity},
    {0, "release the launcher", release_launcher},
    {0, "wait for the program", reaper_wait_for_program},
};

static const struct step launcher_steps[] = {
    {0, "find the program in /proc", procfs_record_own_name},
    {0, "reset oom_score_adj", reset_oom_score},
    {STOCKADE_LAYER_RLIMIT, "clear coredump_filter", clear_coredump_filter},
    {STOCKADE_LAYER_NETWORK, "enter a network namespace", network_enter_namespace},
    {STOCKADE_LAYER_IPC, "enter an IPC namespace", ipc_enter_namespaces},
    {STOCKADE_LAYER_MOUNT, "enter the sandbox's root", mount_enter_root},
    {0, "leave the caller's session", leave_session},
    {STOCKADE_LAYER_USER, "drop privileges", user_drop_privileges},
    {0, "set the program's parent-death signal", set_launcher_death_signal},
    {0, "reset signals", reset_signals},
    {0, "set no_new_privs", set_no_new_privileges},
    {0, "load the seccomp filter", seccomp_load_filter},
    {0, "wait for the request", wait_for_release},
    {STOCKADE_LAYER_CGROUP, "join the cgroup", cgroup_join_v1},
    {STOCKADE_LAYER_LANDLOCK, "enforce the Landlock rules", landlock_enforce},
    {0, "enter the working directory", enter_working_directory},
    {0, "set up the standard streams", install_descriptors},
    {STOCKADE_LAYER_RLIMIT, "limit open files", rlimit_apply_open_files},
    {0, "report the start to the supervisor", report_imminent_exec},
    {0, "start", execute_program},
};

/* Stops at the first failure, and records it unless it results from an earlier one or a stop. */
static void run_steps(struct shared_state *shared, const struct step *steps, size_t count)
{
    for (const struct step *step = steps; step < steps + count; step++) {
        if (step->layer && !config_has_layer(shared->config, step->layer))
            continue;
        long status = step->run(shared->config, shared);
        if (status >= 0)
            continue;
        if (!shared->failure.error_number && !shared->stop_requested) {
            shared->failure.action = step->action;
            shared->failure.layer = step->layer;
            shared->failure.error_number = (int)-status;
        }
        return;
    }
}

CHILD_ENTRY static void launcher_main(void *shared)
{
    run_steps(shared, launcher_steps, ARRAY_SIZE(launcher_steps));
    exit_process(127);
}

static long start_launcher(const struct sandbox_config *, struct shared_state *shared)
{
    return spawn_launcher(launcher_main, shared);
}

CHILD_ENTRY void init_main(void *argument)
{
    struct shared_state *shared = argument;

    run_steps(shared, init_steps, ARRAY_SIZE(init_steps));
    reaper_kill_all(shared->config, shared);
    shared->is_finished = true;
    (void)wake_supervisor(shared->config); /* init's exit also wakes it */
    exit_process(0);
}
