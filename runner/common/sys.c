#include "common/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>

#include "common/arithmetic.h"
#include "common/clock.h"

#if defined(__x86_64__)

long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#elif defined(__aarch64__)

long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;

    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

#else
#error "Stockade supports x86-64 and aarch64"
#endif

long sys_store_fd(int *fd, long status)
{
    *fd = status < 0 ? -1 : (int)status;
    return status;
}

void sys_close(int *fd)
{
    if (*fd >= 0)
        SYS(close, *fd);
    *fd = -1;
}

long sys_open(int directory_fd, const char *path, int flags, uint64_t resolve)
{
    struct open_how how = {
        .flags = (unsigned)(flags | O_CLOEXEC),
        .mode = flags & O_CREAT ? 0666 : 0,
        .resolve = resolve,
    };
    return SYS(openat2, directory_fd, path, &how, sizeof how);
}

long sys_write_text(int fd, const char *text)
{
    long length = (long)sys_get_string_length(text);
    long written = SYS(write, fd, text, length);

    return written < 0 || written == length ? written : -EIO;
}

long sys_write_file(int directory_fd, const char *name, const char *text)
{
    AUTO_CLOSE int fd = -1;

    TRY(sys_store_fd(&fd, SYS(openat, directory_fd, name, O_WRONLY | O_CLOEXEC)));
    return sys_write_text(fd, text);
}

long sys_write_all(int fd, const void *data, size_t size)
{
    for (size_t offset = 0; offset < size;) {
        long written = SYS(write, fd, (const char *)data + offset, size - offset);
        if (written == -EINTR)
            continue;
        TRY(written);
        offset += (size_t)written;
    }
    return 0;
}

long sys_read_text(int fd, char *text, size_t size)
{
    long length = SYS(pread64, fd, text, size - 1, 0);

    text[length < 0 ? 0 : length] = '\0';
    return length;
}

long sys_read_file(int directory_fd, const char *name, char *text, size_t size)
{
    AUTO_CLOSE int fd = -1;

    text[0] = '\0';
    TRY(sys_store_fd(&fd, SYS(openat, directory_fd, name, O_RDONLY | O_CLOEXEC)));
    return sys_read_text(fd, text, size);
}

long sys_copy_data(int destination_fd, int source_fd, uint64_t size)
{
    while (size > 0) {
        long copied = SYS(sendfile, destination_fd, source_fd, nullptr, min_u64(size, 1 << 30));
        if (copied == -EINTR)
            continue;
        if (copied <= 0)
            return copied;
        size -= (uint64_t)copied;
    }
    return 0;
}

uint64_t sys_parse_decimal(const char **cursor)
{
    const char *next = *cursor;
    uint64_t value = 0;

    while (*next && (*next < '0' || *next > '9'))
        next++;
    for (; *next >= '0' && *next <= '9'; next++)
        value = value * 10 + (uint64_t)(*next - '0');
    *cursor = next;
    return value;
}

long sys_get_monotonic_ns(void)
{
    struct timespec now = {};

    TRY(SYS(clock_gettime, CLOCK_MONOTONIC, &now));
    return (long)timespec_to_ns(now);
}

size_t sys_get_string_length(const char *text)
{
    size_t length = 0;

    while (text[length])
        length++;
    return length;
}
