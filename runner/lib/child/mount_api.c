#include "lib/child/mount_api.h"

#include <fcntl.h>
#include <sys/mount.h>

#include "common/sys.h"

long mount_create(const char *type, const char *const *options, unsigned attributes,
                  int *context_fd)
{
    TRY(sys_store_fd(context_fd, SYS(fsopen, type, FSOPEN_CLOEXEC)));
    for (; *options; options += 2)
        TRY(SYS(fsconfig, *context_fd, FSCONFIG_SET_STRING, options[0], options[1], 0));
    TRY(SYS(fsconfig, *context_fd, FSCONFIG_CMD_CREATE, nullptr, nullptr, 0));
    return SYS(fsmount, *context_fd, FSMOUNT_CLOEXEC,
               attributes | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
}

long mount_clone(int source_fd, enum path_access access, int id_map_fd)
{
    /* Without MS_PRIVATE, a mount on top of the copy would propagate to the host. */
    struct mount_attr attributes = {.attr_set = MOUNT_ATTR_NOSUID, .propagation = MS_PRIVATE};
    int mount_fd = -1;

    attributes.attr_set |= access == PATH_ACCESS_DEVICE ? MOUNT_ATTR_NOEXEC : MOUNT_ATTR_NODEV;
    if (access < PATH_ACCESS_WRITE)
        attributes.attr_set |= MOUNT_ATTR_RDONLY;
    if (id_map_fd >= 0) {
        attributes.attr_set |= MOUNT_ATTR_IDMAP;
        attributes.userns_fd = (uint64_t)id_map_fd;
    }
    TRY(sys_store_fd(&mount_fd,
                     SYS(open_tree, source_fd, "",
                         OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE)));

    long status = SYS(mount_setattr, mount_fd, "", AT_EMPTY_PATH | AT_RECURSIVE, &attributes,
                      sizeof attributes);
    if (status < 0)
        sys_close(&mount_fd);
    return status < 0 ? status : mount_fd;
}

long mount_attach(int mount_fd, int directory_fd, const char *path)
{
    return SYS(move_mount, mount_fd, "", directory_fd, path, MOVE_MOUNT_F_EMPTY_PATH);
}

long mount_pivot_root(int mount_fd)
{
    TRY(SYS(fchdir, mount_fd));
    TRY(SYS(pivot_root, ".", "."));
    return SYS(umount2, ".", MNT_DETACH);
}

long mount_attach_temporary(int mount_fd, int root_fd, const char *path)
{
    TRY(SYS(mkdirat, root_fd, path, 0700));
    return mount_attach(mount_fd, root_fd, path);
}

long mount_remove_temporary(int root_fd, const char *path)
{
    TRY(SYS(fchdir, root_fd));
    TRY(SYS(umount2, path, MNT_DETACH));
    return SYS(unlinkat, root_fd, path, AT_REMOVEDIR);
}
