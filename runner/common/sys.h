/* System calls and descriptor operations that do not use libc.
 *
 * They never read or write errno and take no lock, so the code in lib/child can call them. A
 * function that returns long returns a negative errno on failure; see check_status in error.h.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

long sys_call(long number, long a, long b, long c, long d, long e, long f);

/* SYS(name, arguments...) makes a system call. Omitted arguments are 0. */
#define SYS(...) SYS_NUMBERED(SYS_##__VA_ARGS__)
#define SYS_NUMBERED(...) SYS_ARGUMENTS(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_ARGUMENTS(number, a, b, c, d, e, f, ...)                                               \
    sys_call(number, SYS_WORD(a), SYS_WORD(b), SYS_WORD(c), SYS_WORD(d), SYS_WORD(e), SYS_WORD(f))
#define SYS_WORD(value) ((long)_Generic((value), nullptr_t: 0, default: (value)))

/* If call yields a negative errno, returns it from the calling function. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        long status_ = (call);                                                                     \
        if (status_ < 0)                                                                           \
            return status_;                                                                        \
    } while (0)

/* Sets *fd to status, the result of a call that opens a descriptor, or to -1 if that call failed.
 * Returns status. */
[[nodiscard]] long sys_store_fd(int *fd, long status);

/* Closes *fd unless it is negative, and sets it to -1. */
void sys_close(int *fd);
#define AUTO_CLOSE [[gnu::cleanup(sys_close)]]

/* openat2 with O_CLOEXEC. resolve holds RESOLVE_* flags. */
[[nodiscard]] long sys_open(int directory_fd, const char *path, int flags, uint64_t resolve);

/* Writes text with one call, as files in /proc and cgroupfs require. A short write is -EIO. */
[[nodiscard]] long sys_write_text(int fd, const char *text);
[[nodiscard]] long sys_write_file(int directory_fd, const char *name, const char *text);

/* Writes all of data, retrying after a short write or EINTR. */
[[nodiscard]] long sys_write_all(int fd, const void *data, size_t size);

/* Reads up to size - 1 bytes from offset 0 and terminates text, even on failure. Returns the
 * length. */
[[nodiscard]] long sys_read_text(int fd, char *text, size_t size);
[[nodiscard]] long sys_read_file(int directory_fd, const char *name, char *text, size_t size);

/* Copies size bytes, or fewer if source_fd ends first, at the current file offsets. */
[[nodiscard]] long sys_copy_data(int destination_fd, int source_fd, uint64_t size);

/* Parses the first decimal number at or after *cursor and advances past it; 0 if there is none. */
uint64_t sys_parse_decimal(const char **cursor);

/* Unlike get_monotonic_ns in clock.h, this enters the kernel, and so can fail. */
[[nodiscard]] long sys_get_monotonic_ns(void);

size_t sys_get_string_length(const char *text);
