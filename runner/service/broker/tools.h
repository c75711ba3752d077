/* Finds the host programs on which routes depend, and tests them in a sandbox. */
#pragma once

#include <sys/stat.h>

#include "service/broker/job_context.h"

/* Searches the host for the executable name, starting at offset in broker->search_path. Returns the
 * offset of the end of the directory that contains it, or 0 if none does. */
size_t find_executable(const struct broker *broker, const char *name, size_t offset,
                       struct stat *metadata);

void get_tool_states(const struct job_context *job, enum tool_state states[TOOL_COUNT]);
