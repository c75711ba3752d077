/* Access to the control files of a cgroup. A function that returns long follows common/sys.h. */
#pragma once

#include <sys/types.h>

#include "lib/layers/cgroup/cgroup.h"

/* The index in cgroup->groups of the group that has controller. */
enum cgroup_controller cgroup_get_hierarchy(const struct cgroup *cgroup,
                                            enum cgroup_controller controller);

/* Returns the descriptor, which cgroup->file_fds owns. */
[[nodiscard]] long cgroup_open_file(struct cgroup *cgroup, enum cgroup_file file);
void cgroup_close_files(struct cgroup *cgroup, enum cgroup_controller hierarchy);

[[nodiscard]] long cgroup_write_file(struct cgroup *cgroup, enum cgroup_file file,
                                     const char *text);
[[nodiscard]] long cgroup_read_file(struct cgroup *cgroup, enum cgroup_file file, char *text,
                                    size_t size);

/* These find the line "key VALUE". key is nullptr for a file that holds a single number. */
[[nodiscard]] long cgroup_parse_value(const char *text, const char *key, uint64_t *value);
[[nodiscard]] long cgroup_read_value(struct cgroup *cgroup, enum cgroup_file file, const char *key,
                                     uint64_t *value);

/* Reports errno as "cannot VERB the cgroup's FILE", and returns false. */
bool cgroup_set_file_error(const struct cgroup *cgroup, const char *verb, enum cgroup_file file,
                           struct stockade_error *error);

/* Returning false ends the iteration. */
typedef bool pid_visitor(pid_t pid, void *context);

/* Visits each id in a file such as cgroup.procs. */
void cgroup_visit_ids(int directory_fd, const char *file_name, pid_visitor *visit, void *context);
void cgroup_visit_threads(const struct cgroup *cgroup, pid_visitor *visit, void *context);

/* Whether the text from list up to end contains name, delimited by separator. */
bool cgroup_list_contains(const char *list, const char *end, const char *name, char separator);

/* Whether a v2 group enables the memory and pids controllers for its children. */
bool cgroup_has_controllers(int directory_fd);
