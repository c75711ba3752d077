/* stockade profile: lists, shows or exports profiles. */
#pragma once

[[nodiscard]] int execute_profile_command(char **arguments);
