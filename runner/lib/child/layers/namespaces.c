#include "lib/child/layers/namespaces.h"

static long enter_namespace(const struct sandbox_config *config, enum namespace_kind kind)
{
    int clone_flag = namespace_kinds[kind].clone_flag;

    if (config->reuses_namespaces && !config->host.is_rootless)
        return SYS(setns, config->namespace_fds[kind], clone_flag);
    TRY(SYS(unshare, clone_flag));
    return kind == NAMESPACE_UTS ? uts_set_names() : 0;
}

long network_enter_namespace(const struct sandbox_config *config, struct shared_state *)
{
    return enter_namespace(config, NAMESPACE_NETWORK);
}

long ipc_enter_namespaces(const struct sandbox_config *config, struct shared_state *)
{
    TRY(enter_namespace(config, NAMESPACE_IPC));
    return enter_namespace(config, NAMESPACE_UTS);
}

long uts_set_names(void)
{
    static const char name[] = "stockade";

    TRY(SYS(sethostname, name, sizeof name - 1));
    return SYS(setdomainname, name, sizeof name - 1);
}
