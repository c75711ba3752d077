/* Traversal and removal of directory trees that an untrusted program has written. No function here
 * follows a symbolic link or crosses a mount point. On failure, errno is set. */
#pragma once

#include <dirent.h>
#include <sys/stat.h>

static constexpr unsigned TREE_MAX_WALK_DEPTH = 100;

/* A new directory stream for name, which may be "."; nullptr on failure. */
[[nodiscard]] DIR *tree_open_directory(int parent_fd, const char *name);

/* The next name other than "." and "..". At the end, nullptr with errno 0. */
const char *tree_read_name(DIR *directory);

/* Closes *directory unless it is nullptr, and preserves errno. */
void tree_close_directory(DIR **directory);
#define AUTO_CLOSE_DIRECTORY [[gnu::cleanup(tree_close_directory)]]

/* Returning false, with errno set, aborts the traversal. */
typedef bool (*tree_visitor)(int parent_fd, const char *name, const struct stat *metadata,
                             void *context);

/* Visits every entry below directory_fd in pre-order, skipping those that are removed concurrently.
 * Fails with ELOOP below TREE_MAX_WALK_DEPTH levels. */
[[nodiscard]] bool tree_walk(int directory_fd, tree_visitor visit, void *context);

/* Like tree_walk, but first visits fd itself with an empty name. fd may be a regular file. */
[[nodiscard]] bool tree_walk_with_root(int fd, tree_visitor visit, void *context);

/* Removes a directory of any depth, with a constant number of descriptors. name must contain no
 * symbolic link. Succeeds if it does not exist. */
bool tree_remove(int parent_fd, const char *name);
