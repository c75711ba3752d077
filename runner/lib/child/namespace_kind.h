/* The kinds of namespace that the runner creates ahead of a run. */
#pragma once

#include <linux/sched.h>
#include <stddef.h>

enum namespace_kind {
    NAMESPACE_USER,
    NAMESPACE_NETWORK,
    NAMESPACE_IPC,
    NAMESPACE_UTS,
    NAMESPACE_MOUNT,
};

/* A slot has one namespace of each kind before NAMESPACE_MOUNT. */
static constexpr size_t SLOT_NAMESPACE_COUNT = NAMESPACE_MOUNT;

static const struct {
    const char *name;
    const char *proc_file; /* relative to /proc/PID */
    int clone_flag;
} namespace_kinds[] = {
    [NAMESPACE_USER] = {"user", "ns/user", CLONE_NEWUSER},
    [NAMESPACE_NETWORK] = {"network", "ns/net", CLONE_NEWNET},
    [NAMESPACE_IPC] = {"ipc", "ns/ipc", CLONE_NEWIPC},
    [NAMESPACE_UTS] = {"uts", "ns/uts", CLONE_NEWUTS},
    [NAMESPACE_MOUNT] = {"mount", "ns/mnt", CLONE_NEWNS},
};
