/* Mounts config->jvm_wrappers over the JVM's launchers. filesystem/jvm_options.h explains why. */
#pragma once

#include "lib/child/step.h"

setup_step jvm_wrappers_mount;

/* Mounts them again if a mount of the request has hidden one. */
setup_step jvm_wrappers_remount;
