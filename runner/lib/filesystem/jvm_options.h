/* Passes options to every JVM that a confined program starts, by any path.
 *
 * A JVM cannot see its cgroup, so it needs options to stay within the memory limit. If it takes
 * them from one of its own variables, such as JAVA_TOOL_OPTIONS, it prints a notice on stderr.
 * Inside the sandbox, a wrapper script is therefore mounted over the java and javac of each JDK on
 * the search path. It adds $STOCKADE_JAVA_OPTIONS, and starts the real launcher through a second
 * mount of the JDK's bin directory.
 */
#pragma once

#include "lib/sandbox/sandbox.h"

/* Whether the profile sets that variable. */
bool jvm_has_options(const struct stockade_profile *profile);

/* Fills in config.jvm_wrappers, and lists the profile mappings that the scripts need. */
[[nodiscard]] bool jvm_prepare_wrappers(struct sandbox *sandbox,
                                        const struct stockade_profile *profile,
                                        struct stockade_error *error);

/* Whether one of the request's mappings is mounted over a wrapper. */
bool jvm_is_wrapper_hidden(const struct sandbox *sandbox);
