/* stockade doctor: tests each layer and each toolchain with a real run. */
#pragma once

[[nodiscard]] int execute_doctor_command(char **arguments);
