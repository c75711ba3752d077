#include "lib/streams/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "common/error.h"
#include "common/path.h"

int stockade_open_output(const char *path, int flags, struct stockade_error *error)
{
    /* Only the system creates symbolic links such as /dev/stdout, so they may be followed. */
    bool is_system_path = (path_is_within(path, "/dev") || path_is_within(path, "/proc")) &&
                          !path_is_within(path, "/dev/shm") && !strstr(path, "..");
    int fd = open(
        path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | flags | (is_system_path ? 0 : O_NOFOLLOW),
        0666);

    if (fd < 0 && errno == ELOOP)
        error_set(error, "cannot write to %s: it is a symbolic link; name the file itself", path);
    else if (fd < 0)
        error_set_errno(error, "cannot write to %s", path);
    return fd;
}

bool is_null_device(const struct stat *file)
{
    return S_ISCHR(file->st_mode) && file->st_rdev == makedev(1, 3);
}

bool require_unprotected_file(const struct stockade_request *request, const struct stat *file,
                              const char *name, struct stockade_error *error)
{
    struct stat protected_file;

    for (size_t i = 0; i < request->protected_fd_count && !is_null_device(file); i++) {
        /* A closed descriptor protects nothing. Any other fstat failure counts as a match. */
        if (fstat(request->protected_fds[i], &protected_file) < 0
                ? errno != EBADF
                : is_same_file(&protected_file, file))
            return error_set(error,
                             "through %s the program could write to the file of the result or the "
                             "log; use another file for one of them",
                             name);
    }
    return true;
}
