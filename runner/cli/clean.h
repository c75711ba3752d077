/* stockade clean: removes the idle slots. */
#pragma once

[[nodiscard]] int execute_clean_command(char **arguments);
