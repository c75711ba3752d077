#include "service/shared/file_io.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/sys.h"
#include "service/shared/allocation.h"

int create_memory_file(const void *data, size_t size)
{
    int fd = memfd_create("stockaded", MFD_CLOEXEC);

    if (fd >= 0 && pwrite(fd, data, size, 0) != (ssize_t)size)
        sys_close(&fd);
    return fd;
}

char *read_regular_file(int fd, size_t max_size, size_t *size)
{
    struct stat metadata;

    if (fstat(fd, &metadata) < 0 || !S_ISREG(metadata.st_mode) ||
        (size_t)metadata.st_size > max_size)
        return nullptr;
    char *contents = allocate_zeroed(metadata.st_size + 1);
    if (pread(fd, contents, metadata.st_size, 0) != metadata.st_size) {
        free(contents);
        return nullptr;
    }
    *size = metadata.st_size;
    return contents;
}
