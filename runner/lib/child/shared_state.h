/* The state through which the supervisor, init and the launcher communicate. The program has its
 * own address space from its exec on, so it can neither read nor forge any of it. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <sys/resource.h>

#include "lib/child/config.h"
#include "lib/child/path_mapping.h"

/* How much of struct sandbox_config the supervisor has filled in. */
enum setup_stage {
    STAGE_SLOT_READY = 1,
    STAGE_PROFILE_READY,
    STAGE_REQUEST_READY,
};

/* The first step of setup.c that failed. */
struct setup_failure {
    const char *action;
    const char *object; /* the path or limit that action applies to, or nullptr */
    unsigned layer;
    bool is_exec;
    atomic_int error_number; /* written last; 0 while no step has failed */
};

struct shared_state {
    /* Written by the supervisor. */
    const struct sandbox_config *config;
    atomic_uint stage; /* enum setup_stage; a futex */
    atomic_bool stop_requested;
    struct mapping_list profile_mappings, request_mappings; /* init consumes each mount_fd */

    /* Written by init. */
    pid_t init_pid;                   /* in the sandbox's pid namespace */
    int root_fd, box_fd;              /* without the mount layer, the supervisor opens box_fd */
    int scratch_context_fd;           /* the fsopen context of the root's tmpfs */
    int children_list_fd;             /* without the pid layer: /proc/thread-self/children */
    atomic_bool is_first_stage_done;  /* only the steps that depend on the request remain */
    atomic_uint is_launcher_released; /* a futex */
    atomic_bool is_finished;          /* only init is left, and the four members below are final */
    uint64_t ended_ns; /* set by the supervisor if init exits without reaping the program */
    uint64_t run_queue_wait_ns;
    int wait_status;
    struct rusage children_usage; /* only without the cgroup layer */

    /* Written by the launcher. */
    char program_proc_name[16]; /* its directory in the caller's /proc */
    atomic_int seccomp_listener_fd;
    atomic_bool is_exec_imminent; /* it has its own descriptor table, and exec is its next step */
    _Atomic uint64_t started_ns;  /* with the seccomp layer, written by the supervisor */

    /* Written by either child. */
    struct setup_failure failure;

    /* Written by the kernel. */
    _Atomic pid_t program_pid; /* CLONE_PARENT_SETTID */
    /* Init sets it; CLONE_CHILD_CLEARTID clears it when the launcher execs or dies. */
    atomic_int launcher_shares_memory;
};
