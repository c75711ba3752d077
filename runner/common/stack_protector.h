/* The build includes this header in every file that must not depend on libc. libc's handler for a
 * corrupted stack would call abort with the thread-local state of the caller's thread. */
#pragma once

[[gnu::used, noreturn]] static void __stack_chk_fail(void)
{
    __builtin_trap();
}
