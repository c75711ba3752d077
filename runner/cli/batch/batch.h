/* stockade batch: reads one JSON request per line, and writes one JSON result per line. */
#pragma once

/* closed_fd_mask is from reserve_standard_fds. */
[[nodiscard]] int execute_batch_command(char **arguments, int closed_fd_mask);
