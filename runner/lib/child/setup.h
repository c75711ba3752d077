/* This directory holds all code that runs between clone and exec. A sandbox has three processes:
 *
 *   supervisor  the caller's thread; opens what the run needs, monitors it and decides the verdict
 *   init        PID 1; builds the file system, reaps processes, and kills those that remain
 *   launcher    drops its privileges and executes the program
 *
 * Init and the launcher share the caller's memory, thread-local storage and descriptor table while
 * the caller keeps running. They must not use errno or take a lock, so this directory calls nothing
 * in libc; ci/check_structure.py verifies that. Failures are negative errno values.
 */
#pragma once

#include "lib/child/process.h"

/* The entry point of init. argument points to the sandbox's struct shared_state. */
CHILD_ENTRY void init_main(void *argument);
