#include "lib/child/layers/landlock.h"

#include <linux/landlock.h>

static constexpr uint64_t READ_RIGHTS = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
static constexpr uint64_t EXECUTE_RIGHTS = READ_RIGHTS | LANDLOCK_ACCESS_FS_EXECUTE;
static constexpr uint64_t WRITE_RIGHTS =
    EXECUTE_RIGHTS | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_RIGHT_TRUNCATE |
    LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |
    LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_REFER;
static constexpr uint64_t SPECIAL_FILE_RIGHTS =
    LANDLOCK_ACCESS_FS_MAKE_SYM | LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SOCK |
    LANDLOCK_RIGHT_RESOLVE_UNIX;
/* The rights that a rule grants on a file that is not a directory. */
static constexpr uint64_t NON_DIRECTORY_RIGHTS =
    LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_EXECUTE |
    LANDLOCK_RIGHT_TRUNCATE | LANDLOCK_RIGHT_IOCTL_DEV;

long landlock_allow_path(const struct sandbox_config *config, int fd, bool is_directory,
                         enum path_access access)
{
    static const uint64_t rights[] = {
        [PATH_ACCESS_LIST] = LANDLOCK_ACCESS_FS_READ_DIR,
        [PATH_ACCESS_READ] = READ_RIGHTS,
        [PATH_ACCESS_EXECUTE] = EXECUTE_RIGHTS,
        [PATH_ACCESS_DEVICE] =
            READ_RIGHTS | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_RIGHT_TRUNCATE,
        [PATH_ACCESS_WRITE] = WRITE_RIGHTS,
        [PATH_ACCESS_WRITE_SPECIAL] = WRITE_RIGHTS | SPECIAL_FILE_RIGHTS,
    };

    if (!config_has_layer(config, STOCKADE_LAYER_LANDLOCK))
        return 0;
    const struct landlock_path_beneath_attr rule = {
        .allowed_access = rights[access] & config->landlock.handled_rights &
                          (is_directory ? UINT64_MAX : NON_DIRECTORY_RIGHTS),
        .parent_fd = fd,
    };
    return SYS(landlock_add_rule, config->landlock.fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

long landlock_enforce(const struct sandbox_config *config, struct shared_state *)
{
    return SYS(landlock_restrict_self, config->landlock.fd, 0);
}
