/* A short-lived process that creates one namespace for pool/namespace.c. */
#pragma once

#include "lib/child/namespace_kind.h"
#include "lib/child/process.h"

struct namespace_helper {
    /* Input. */
    enum namespace_kind kind;
    int proc_fd;
    /* Output. The descriptors are in the caller's table. */
    int helper_directory_fd; /* the helper's directory in proc_fd */
    int namespace_fd;
    long status;
};

/* argument points to a struct namespace_helper. */
CHILD_ENTRY void namespace_helper_main(void *argument);
