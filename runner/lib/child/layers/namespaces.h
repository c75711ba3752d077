/* The network and ipc layers: empty namespaces, in which even the loopback interface is down. */
#pragma once

#include "lib/child/step.h"

setup_step network_enter_namespace;

/* Enters an IPC namespace and a UTS namespace. */
setup_step ipc_enter_namespaces;

/* Replaces the host name and domain name that a new UTS namespace inherits. */
[[nodiscard]] long uts_set_names(void);
