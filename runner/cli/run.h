/* stockade run: runs one program. */
#pragma once

/* closed_fd_mask is from reserve_standard_fds. */
[[nodiscard]] int execute_run_command(char **arguments, int closed_fd_mask);
