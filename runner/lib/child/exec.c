#include "lib/child/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/close_range.h>

long enter_working_directory(const struct sandbox_config *config, struct shared_state *shared)
{
    long status = SYS(chdir, config->launch.workdir);

    if (status < 0)
        shared->failure.object = config->launch.workdir;
    return status;
}

/* Unshares the descriptor table, and marks every descriptor but the program's close-on-exec. */
long install_descriptors(const struct sandbox_config *config, struct shared_state *)
{
    const struct launch_config *launch = &config->launch;

    TRY(SYS(close_range, 0, ~0U, CLOSE_RANGE_UNSHARE | CLOSE_RANGE_CLOEXEC));
    for (size_t target_fd = 0; target_fd < launch->fd_count; target_fd++)
        TRY(SYS(dup3, launch->fds[target_fd], target_fd, 0));
    return 0;
}

static long execute_file(const struct launch_config *launch, const char *path)
{
    return SYS(execve, path, launch->argv, launch->env.items, 0, 0,
               (uint64_t)LAUNCHER_EXEC_MARKER << 32);
}

/* Joins name to the next usable directory of *search_path, and advances *search_path past it. */
static bool get_next_candidate(const char **search_path, const char *name, char path[PATH_MAX])
{
    size_t name_length = sys_get_string_length(name);

    while (**search_path) {
        const char *directory = *search_path;
        size_t length = 0;

        while (directory[length] && directory[length] != ':')
            length++;
        *search_path += length + (directory[length] == ':');
        if (length == 0 || length + 1 + name_length >= PATH_MAX)
            continue;
        for (size_t i = 0; i < length; i++)
            path[i] = directory[i];
        path[length] = '/';
        for (size_t i = 0; i <= name_length; i++)
            path[length + 1 + i] = name[i];
        return true;
    }
    return false;
}

static long execute_from_search_path(const struct launch_config *launch)
{
    const char *remaining = launch->search_path;
    char path[PATH_MAX];
    long status = -ENOENT;

    while (get_next_candidate(&remaining, launch->program, path)) {
        long exec_status = execute_file(launch, path);
        if (exec_status != -ENOENT && exec_status != -ENOTDIR)
            status = exec_status;
    }
    return status;
}

long execute_program(const struct sandbox_config *config, struct shared_state *shared)
{
    const struct launch_config *launch = &config->launch;
    long status = launch->search_path ? execute_from_search_path(launch)
                                      : execute_file(launch, launch->program);

    /* Without the mount layer, the program's uid may lack access to a parent directory. */
    if (status == -EACCES && launch->program_fd >= 0)
        status =
            SYS(execveat, launch->program_fd, "", launch->argv, launch->env.items, AT_EMPTY_PATH);
    shared->failure.object = launch->program;
    shared->failure.is_exec = true;
    return status < 0 ? status : -ENOEXEC;
}
