#include "common/path.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"

static constexpr unsigned MAX_LINKS = 40; /* the kernel's limit */

bool path_format(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    return length >= 0 && length < PATH_MAX;
}

void path_collapse(char *path)
{
    char *end = path;

    for (const char *next = path; *next; next++) {
        bool is_dot = next[0] == '/' && next[1] == '.' && (next[2] == '/' || !next[2]);

        next += is_dot;
        if (!is_dot && (next[0] != '/' || (next[1] != '/' && next[1])))
            *end++ = *next;
    }
    end += end == path && *path; /* the root keeps its slash */
    *end = '\0';
}

bool path_make_absolute(const char *path, char absolute[static PATH_MAX])
{
    size_t used_length = 0;

    if (!*path)
        return fail_with_errno(ENOENT);
    if (*path != '/') {
        if (!getcwd(absolute, PATH_MAX))
            return false;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the parameter is never null */
        used_length = absolute[1] ? strlen(absolute) : 0;
        absolute[used_length++] = '/';
    }
    if (used_length + strlen(path) >= PATH_MAX)
        return fail_with_errno(ENAMETOOLONG);
    memcpy(absolute + used_length, path, strlen(path) + 1);
    path_collapse(absolute);
    return true;
}

bool path_is_within(const char *path, const char *directory)
{
    size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);

    return strncmp(path, directory, length) == 0 && (path[length] == '/' || !path[length]);
}

bool path_is_within_any(const char *path, const struct string_list *directories)
{
    for (size_t i = 0; i < directories->count; i++)
        if (path_is_within(path, directories->items[i]))
            return true;
    return false;
}

bool path_is_normalized(const char *path)
{
    for (const char *cursor = path; *cursor == '/';) {
        size_t length = strcspn(++cursor, "/");
        if (length <= 2 && strspn(cursor, ".") == length)
            return false;
        if (!*(cursor += length))
            return true;
    }
    return false;
}

bool path_resolve(const char *path, char resolved[PATH_MAX],
                  const struct string_list *known_directories, link_visitor *visit, void *context)
{
    char remaining[PATH_MAX];
    char target[PATH_MAX];
    size_t used_length = 0;
    unsigned link_count = 0;

    (void)snprintf(remaining, sizeof remaining, "%s", path);
    resolved[0] = '\0';
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): strspn stops at the terminator */
    for (const char *next = remaining; *(next += strspn(next, "/"));) {
        size_t length = strcspn(next, "/");
        const char *name = next;
        next += length;
        if (length <= 2 && strspn(name, ".") == length) {
            if (length == 2 && used_length > 0)
                used_length = (size_t)(strrchr(resolved, '/') - resolved);
            resolved[used_length] = '\0';
            continue;
        }
        if (used_length + 1 + length >= PATH_MAX)
            return fail_with_errno(ENAMETOOLONG);
        (void)snprintf(resolved + used_length, PATH_MAX - used_length, "/%.*s", (int)length, name);

        bool is_known = known_directories && string_list_contains(known_directories, resolved);
        ssize_t size = is_known ? -1 : readlink(resolved, target, sizeof target - 1);
        if (size < 0 && !is_known && errno != EINVAL)
            return false;
        if (size < 0) {
            used_length += 1 + length;
            continue;
        }
        target[size] = '\0';
        if (++link_count > MAX_LINKS || (size_t)size + strlen(next) >= PATH_MAX)
            return fail_with_errno(ELOOP);
        if (!visit(resolved, target, context))
            return false;
        memmove(remaining + size, next, strlen(next) + 1);
        memcpy(remaining, target, (size_t)size);
        next = remaining;
        used_length = target[0] == '/' ? 0 : used_length;
        resolved[used_length] = '\0';
    }
    return used_length > 0 || fail_with_errno(EBUSY);
}
