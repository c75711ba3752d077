#include "lib/pool/slot.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/macros.h"
#include "common/sys.h"
#include "common/tree.h"
#include "lib/layers/cgroup/groups.h"
#include "lib/layers/cgroup/parent.h"
#include "lib/layers/remedy.h"

static constexpr unsigned MAX_SLOTS = 4096;

/* The directory of the empty mount namespace, which all slots share. */
#define SHARED_DIRECTORY "shared"

void slot_init(struct slot *slot)
{
    *slot = (struct slot){.directory_fd = -1};
    for (size_t i = 0; i < ARRAY_SIZE(slot->namespace_fds); i++)
        slot->namespace_fds[i] = -1;
    for (size_t i = 0; i < ARRAY_SIZE(slot->cached_namespaces); i++)
        slot->cached_namespaces[i].fd = -1;
    cgroup_init(&slot->cgroup);
}

void slot_release(struct slot *slot)
{
    cgroup_release(&slot->cgroup);
    for (size_t i = 0; i < ARRAY_SIZE(slot->namespace_fds); i++)
        sys_close(&slot->namespace_fds[i]);
    for (size_t i = 0; i < ARRAY_SIZE(slot->cached_namespaces); i++)
        sys_close(&slot->cached_namespaces[i].fd);
    sys_close(&slot->directory_fd);
    if (slot->memory)
        (void)munmap(slot->memory, sizeof *slot->memory);
}

static int open_directory(int parent_fd, const char *name)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): -1 fails with EBADF */
    return openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Mode 0711 lets other users reach a scratch directory, but not open this one to lock it. */
static int open_or_create_directory(int parent_fd, const char *name)
{
    int directory_fd = open_directory(parent_fd, name);

    if (directory_fd >= 0 || errno != ENOENT)
        return directory_fd;
    if (mkdirat(parent_fd, name, 0711) == 0 ? fchmodat(parent_fd, name, 0711, 0) < 0
                                            : errno != EEXIST)
        return -1;
    return open_directory(parent_fd, name);
}

static bool validate_state_directory(const struct host *host, int state_fd,
                                     struct stockade_error *error)
{
    struct stat metadata = {};

    if (state_fd < 0 || fstat(state_fd, &metadata) < 0)
        return error_set_errno(error, "cannot open the state directory %s",
                               host->state_directory) ||
               error_append_remedy(error,
                                   "set STOCKADE_STATE_DIR to a directory that you can write");
    if (metadata.st_uid != geteuid() || (metadata.st_mode & S_IWOTH))
        return error_set(
            error, "the state directory %s must be owned by the caller, and not writable by others",
            host->state_directory);
    return true;
}

/* "stockade clean" may remove a directory between open and flock. */
static bool lock_existing_directory(int directory_fd, int lock_operation)
{
    struct stat metadata = {};

    if (directory_fd < 0 || flock(directory_fd, lock_operation) < 0 ||
        fstat(directory_fd, &metadata) < 0)
        return false;
    errno = ENOENT;
    return metadata.st_nlink > 0;
}

static bool lock_free_slot(struct slot *slot, const struct host *host, struct stockade_error *error)
{
    AUTO_CLOSE int state_fd = -1;
    char name[16];

    for (unsigned index = 0; index < MAX_SLOTS; index++) {
        if (state_fd < 0) {
            state_fd = open_or_create_directory(AT_FDCWD, host->state_directory);
            if (!validate_state_directory(host, state_fd, error))
                return false;
        }
        (void)snprintf(name, sizeof name, "%u", index);
        slot->index = index;
        slot->directory_fd = open_or_create_directory(state_fd, name);
        if (lock_existing_directory(slot->directory_fd, LOCK_EX | LOCK_NB))
            return true;
        sys_close(&slot->directory_fd);
        if (errno == ENOENT)
            sys_close(&state_fd);
        else if (errno != EWOULDBLOCK)
            return error_set_errno(error, "cannot lock the slot %s/%s", host->state_directory,
                                   name);
    }
    return error_set(error, "all %u slots in %s are in use", MAX_SLOTS, host->state_directory);
}

/* The file lacks its mount after a crash, and in any other mount namespace. */
static int open_persisted_namespace(int directory_fd, const char *name)
{
    struct statfs file_system = {};
    int fd = openat(directory_fd, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

    if (fd >= 0 && (fstatfs(fd, &file_system) < 0 || file_system.f_type != NSFS_MAGIC))
        sys_close(&fd);
    return fd;
}

static bool create_bind_mount(int source_fd, int directory_fd, const char *name)
{
    char source_path[32];
    char target_path[64];

    (void)snprintf(source_path, sizeof source_path, "/proc/self/fd/%d", source_fd);
    (void)snprintf(target_path, sizeof target_path, "/proc/self/fd/%d/%s", directory_fd, name);
    return mount(source_path, target_path, nullptr, MS_BIND, nullptr) == 0;
}

static bool open_or_create_namespace(const struct host *host, int directory_fd,
                                     enum namespace_kind kind, int *fd,
                                     struct stockade_error *error)
{
    const char *name = namespace_kinds[kind].name;

    if (*fd >= 0 || (*fd = open_persisted_namespace(directory_fd, name)) >= 0)
        return true;
    if (!check_status(sys_store_fd(fd, namespace_create(kind, nullptr))))
        return error_set_errno(error, "cannot create the %s namespace", name);
    /* A failure to persist the namespace costs time in later runs, but weakens nothing. */
    if ((mknodat(directory_fd, name, S_IFREG | 0400, 0) < 0 && errno != EEXIST) ||
        !create_bind_mount(*fd, directory_fd, name))
        stockade_log(host->log, STOCKADE_LOG_INFO, "cannot persist the %s namespace in %s: %s",
                     name, host->state_directory, strerrorname_np(errno));
    return true;
}

/* A mount namespace can be bind-mounted only on a mount with private propagation. */
static bool make_shared_directory_private(int state_fd, const char *path)
{
    AUTO_CLOSE int shared_fd = open_or_create_directory(state_fd, SHARED_DIRECTORY);

    if (shared_fd < 0)
        return false;
    if (mount(nullptr, path, nullptr, MS_PRIVATE, nullptr) == 0)
        return true;
    return create_bind_mount(shared_fd, state_fd, SHARED_DIRECTORY) &&
           mount(nullptr, path, nullptr, MS_PRIVATE, nullptr) == 0;
}

static bool open_empty_mount_namespace(struct host *host, struct stockade_error *error)
{
    char path[PATH_MAX];

    (void)snprintf(path, sizeof path, "%s/" SHARED_DIRECTORY "/%s", host->state_directory,
                   namespace_kinds[NAMESPACE_MOUNT].name);
    if (host->empty_mount_namespace_fd >= 0 ||
        (host->empty_mount_namespace_fd = open_persisted_namespace(AT_FDCWD, path)) >= 0)
        return true;
    *strrchr(path, '/') = '\0';

    AUTO_CLOSE int state_fd = open_or_create_directory(AT_FDCWD, host->state_directory);
    if (!validate_state_directory(host, state_fd, error))
        return false;
    if (!lock_existing_directory(state_fd, LOCK_EX) ||
        !make_shared_directory_private(state_fd, path))
        return error_set_errno(error, "cannot make a private mount on %s", path);
    AUTO_CLOSE int shared_fd = open_directory(state_fd, SHARED_DIRECTORY);
    return open_or_create_namespace(host, shared_fd, NAMESPACE_MOUNT,
                                    &host->empty_mount_namespace_fd, error);
}

static bool prepare_namespace(struct slot *slot, const struct host *host,
                              struct sandbox_config *config, unsigned layer,
                              enum namespace_kind kind, struct stockade_error *error)
{
    if (!config_has_layer(config, layer))
        return true;
    if (!open_or_create_namespace(host, slot->directory_fd, kind, &slot->namespace_fds[kind],
                                  error))
        return append_layer_remedy(error, layer);
    config->namespace_fds[kind] = slot->namespace_fds[kind];
    return true;
}

bool slot_prepare_for_init(struct slot *slot, struct host *host, struct sandbox_config *config,
                           struct stockade_error *error)
{
    if (!slot->memory) {
        void *memory = mmap(nullptr, sizeof *slot->memory, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
        if (memory == MAP_FAILED)
            return error_set_errno(error, "cannot allocate the sandbox's memory");
        slot->memory = memory;
    }
    if (config_has_layer(config, STOCKADE_LAYER_MOUNT) && !config->host.is_rootless &&
        !open_empty_mount_namespace(host, error))
        return append_layer_remedy(error, STOCKADE_LAYER_MOUNT);
    config->stacks = &slot->memory->stacks;
    config->empty_mount_namespace_fd = host->empty_mount_namespace_fd;
    return true;
}

bool slot_prepare_resources(struct slot *slot, const struct host *host,
                            struct sandbox_config *config, struct stockade_error *error)
{
    struct stat user_namespace = {};

    /* In rootless mode no namespace can persist, so only the scratch directory needs a slot. */
    if (config->host.is_rootless && config_has_layer(config, STOCKADE_LAYER_MOUNT))
        return true;
    if (slot->directory_fd < 0 && !lock_free_slot(slot, host, error))
        return false;
    if (config->host.is_rootless)
        return true;
    if (!prepare_namespace(slot, host, config, STOCKADE_LAYER_USER, NAMESPACE_USER, error))
        return false;
    if (config_has_layer(config, STOCKADE_LAYER_USER) && !slot->uid) {
        if (fstat(slot->namespace_fds[NAMESPACE_USER], &user_namespace) < 0)
            return error_set_errno(error, "cannot read the slot's user namespace");
        slot->uid = namespace_get_reserved_id(user_namespace.st_ino);
    }
    return !config->reuses_namespaces ||
           (prepare_namespace(slot, host, config, STOCKADE_LAYER_NETWORK, NAMESPACE_NETWORK,
                              error) &&
            prepare_namespace(slot, host, config, STOCKADE_LAYER_IPC, NAMESPACE_IPC, error) &&
            prepare_namespace(slot, host, config, STOCKADE_LAYER_IPC, NAMESPACE_UTS, error));
}

long slot_open_user_namespace(struct slot *slot, const struct id_map *map)
{
    int fd =
        map->uid == slot->uid && map->gid == slot->uid ? slot->namespace_fds[NAMESPACE_USER] : -1;

    for (size_t i = 0; i < ARRAY_SIZE(slot->cached_namespaces) && fd < 0; i++)
        if (slot->cached_namespaces[i].map.uid == map->uid &&
            slot->cached_namespaces[i].map.gid == map->gid)
            fd = slot->cached_namespaces[i].fd;
    if (fd < 0) {
        size_t oldest = slot->cache_insert_count++ % ARRAY_SIZE(slot->cached_namespaces);
        sys_close(&slot->cached_namespaces[oldest].fd);
        slot->cached_namespaces[oldest].map = *map;
        TRY(sys_store_fd(&slot->cached_namespaces[oldest].fd,
                         namespace_create(NAMESPACE_USER, map)));
        fd = slot->cached_namespaces[oldest].fd;
    }
    return SYS(fcntl, fd, F_DUPFD_CLOEXEC, 0);
}

static void unmount_all(int directory_fd, const char *name)
{
    char path[NAME_MAX + 32];

    (void)snprintf(path, sizeof path, "/proc/self/fd/%d/%s", directory_fd, name);
    while (umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
        continue;
}

/* Removes only a slot's known entries, in case the state directory is misconfigured. */
static bool remove_slot(int state_fd, const char *name, int directory_fd)
{
    for (enum namespace_kind kind = NAMESPACE_USER; kind <= NAMESPACE_MOUNT; kind++) {
        unmount_all(directory_fd, namespace_kinds[kind].name);
        (void)unlinkat(directory_fd, namespace_kinds[kind].name, 0);
    }
    unmount_all(state_fd, name);
    return tree_remove(directory_fd, BOX_NAME) && unlinkat(state_fd, name, AT_REMOVEDIR) == 0;
}

static bool remove_idle_slots(const struct host *host, size_t *removed,
                              struct stockade_error *error)
{
    AUTO_CLOSE int state_fd = open_directory(AT_FDCWD, host->state_directory);
    bool are_all_idle = true;
    char name[16];

    if (state_fd < 0 && errno == ENOENT)
        return true;
    if (!validate_state_directory(host, state_fd, error))
        return false;
    for (unsigned index = 0; index < MAX_SLOTS; index++) {
        (void)snprintf(name, sizeof name, "%u", index);
        AUTO_CLOSE int slot_fd = open_directory(state_fd, name);
        if (!lock_existing_directory(slot_fd, LOCK_EX | LOCK_NB))
            are_all_idle = are_all_idle && errno == ENOENT;
        else if (remove_slot(state_fd, name, slot_fd))
            ++*removed;
        else
            return error_set_errno(error, "cannot remove the slot %s/%s", host->state_directory,
                                   name);
    }
    if (!are_all_idle || !lock_existing_directory(state_fd, LOCK_EX))
        return true;

    AUTO_CLOSE int shared_fd = open_directory(state_fd, SHARED_DIRECTORY);
    if (shared_fd >= 0 && !remove_slot(state_fd, SHARED_DIRECTORY, shared_fd))
        return error_set_errno(error, "cannot remove %s/" SHARED_DIRECTORY, host->state_directory);
    return true;
}

bool stockade_clean(const struct stockade_options *options, size_t *removed,
                    struct stockade_error *error)
{
    struct host host;

    *removed = 0;
    bool is_cleaned = (host_init(&host, options) || error_set_errno(error, "cannot clean")) &&
                      remove_idle_slots(&host, removed, error) &&
                      cgroup_clean_parent(&host.cgroup_parent, error);
    host_close(&host);
    return is_cleaned;
}
