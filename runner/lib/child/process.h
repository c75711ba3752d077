/* Creates and ends child processes that share the caller's memory. */
#pragma once

#include <linux/sched.h>

/* Marks a child's entry point. ASan would mistake its exit for that of the calling thread. */
#define CHILD_ENTRY [[gnu::no_sanitize("address"), noreturn]]

/* Calls clone3 and returns the pid. The child runs entry(argument) on the stack in clone_args, and
 * must not return. It starts with every signal blocked, so that no handler of the caller runs in
 * it. */
[[nodiscard]] long spawn_process(struct clone_args *clone_args, void (*entry)(void *),
                                 void *argument);

[[noreturn]] void exit_process(int exit_code);

/* Restores the default action of one signal, or of all. */
[[nodiscard]] long reset_signal_action(int signal_number);
[[nodiscard]] long reset_signal_actions(void);

[[nodiscard]] long unblock_signals(void);
