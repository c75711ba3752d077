/* Error messages on standard error. */
#pragma once

#include "stockade.h"

/* Replaces C0 and C1 control characters, except tab, with '?', so that text cannot send commands
 * to a terminal. */
void replace_control_characters(char *text, size_t length);

/* Prints error as one line, with control characters replaced. Returns EXIT_ERROR. */
int print_error(const struct stockade_error *error);

/* Returns EXIT_OK if all writes to stdout succeeded; else prints an error and returns EXIT_ERROR.
 */
[[nodiscard]] int flush_stdout(void);
