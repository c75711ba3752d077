/* stockade interact: runs a submission and an interactor in two sandboxes, connected by pipes. */
#pragma once

/* closed_fd_mask is from reserve_standard_fds. */
[[nodiscard]] int execute_interact_command(char **arguments, int closed_fd_mask);
