/* Reads a process's files in the caller's /proc. */
#pragma once

#include "lib/child/step.h"

/* Sets shared->program_proc_name, which differs from the launcher's pid in a pid namespace. */
setup_step procfs_record_own_name;

/* Reads /proc/process_name/file_name. text is empty if the process or the file does not exist. */
void procfs_read_file(int proc_fd, const char *process_name, const char *file_name, char *text,
                      size_t size);

/* The total time for which a thread has been runnable but not running. */
uint64_t procfs_read_run_queue_wait_ns(int proc_fd, const char *thread_name);

/* Raises *wait_ns to the run queue wait of the program's main thread. The file is not read if too
 * little time has passed since since_ns for the value to matter. */
void procfs_update_run_queue_wait(const struct shared_state *shared, uint64_t since_ns,
                                  uint64_t *wait_ns);
