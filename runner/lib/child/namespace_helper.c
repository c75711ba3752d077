#include "lib/child/namespace_helper.h"

#include <fcntl.h>
#include <sys/mount.h>

#include "lib/child/layers/namespaces.h"
#include "lib/child/layers/user.h"
#include "lib/child/mount_api.h"

static long switch_to_empty_root(void)
{
    static const char *const options[] = {"mode", "555", nullptr};
    AUTO_CLOSE int context_fd = -1;
    AUTO_CLOSE int root_fd = -1;

    TRY(SYS(mount, nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr));
    TRY(sys_store_fd(&root_fd, mount_create("tmpfs", options, MOUNT_ATTR_RDONLY, &context_fd)));
    TRY(mount_attach(root_fd, AT_FDCWD, "/"));
    return mount_pivot_root(root_fd);
}

static long open_own_namespace(const struct namespace_helper *helper, enum namespace_kind kind)
{
    return sys_open(helper->helper_directory_fd, namespace_kinds[kind].proc_file, O_RDONLY, 0);
}

/* In a chroot, the kernel allows neither a new user namespace nor pivot_root. Entering the current
 * mount namespace resets the root directory. */
static long leave_chroot(const struct namespace_helper *helper)
{
    AUTO_CLOSE int namespace_fd = -1;

    TRY(sys_store_fd(&namespace_fd, open_own_namespace(helper, NAMESPACE_MOUNT)));
    return SYS(setns, namespace_fd, CLONE_NEWNS);
}

static long create_namespace(struct namespace_helper *helper)
{
    TRY(sys_store_fd(&helper->helper_directory_fd, sys_open(helper->proc_fd, "self", O_PATH, 0)));
    if (helper->kind == NAMESPACE_USER || helper->kind == NAMESPACE_MOUNT)
        TRY(leave_chroot(helper));
    TRY(SYS(unshare, namespace_kinds[helper->kind].clone_flag));
    if (helper->kind == NAMESPACE_USER)
        TRY(user_forbid_nested_namespaces(helper->proc_fd));
    if (helper->kind == NAMESPACE_UTS)
        TRY(uts_set_names());
    if (helper->kind == NAMESPACE_MOUNT)
        TRY(switch_to_empty_root());
    return sys_store_fd(&helper->namespace_fd, open_own_namespace(helper, helper->kind));
}

CHILD_ENTRY void namespace_helper_main(void *argument)
{
    struct namespace_helper *helper = argument;

    helper->status = create_namespace(helper);
    exit_process(0);
}
