/* The paths that a program may access. The mount and landlock layers each enforce the same list
 * independently. */
#pragma once

#include <sys/types.h>

/* The values from PATH_ACCESS_WRITE upwards allow changes to the host's files. */
enum path_access {
    PATH_ACCESS_LIST,
    PATH_ACCESS_READ,
    PATH_ACCESS_EXECUTE, /* and read */
    PATH_ACCESS_DEVICE,
    PATH_ACCESS_WRITE,
    PATH_ACCESS_WRITE_SPECIAL, /* may also create symbolic links, FIFOs and sockets */
};

/* What appears at sandbox_path: the host file at host_path, a symbolic link to link_target, or, if
 * both are nullptr, an empty directory. */
struct path_mapping {
    char *sandbox_path;
    char *host_path; /* contains no symbolic link */
    char *link_target;
    enum path_access access;
    bool is_directory;
    bool is_explicit;   /* the caller named it, so it is shared even if its mode is private */
    bool is_program;    /* needs no mount of its own if another mapping contains it */
    bool is_tmpfs_copy; /* see filesystem/tmpfs_copy.h */
    bool needs_chown;   /* writable, on a file system without id-mapped mounts */
    bool needs_restore; /* its mode or owner may have been changed for this run */
    dev_t device;
    mode_t mode;
    uid_t uid;
    gid_t gid;
    int path_fd;  /* O_PATH; after access is granted, it stays open only if writable */
    int mount_fd; /* a detached copy of its mount, which init attaches and closes */
};

/* Sorted by the length of sandbox_path, so that a parent is mounted before its children. */
struct mapping_list {
    struct path_mapping *items;
    size_t count;
};

static inline bool mapping_is_writable(const struct path_mapping *mapping)
{
    return mapping->access >= PATH_ACCESS_WRITE;
}
