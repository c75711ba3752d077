#include "profile/discovery/files.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#include "common/sys.h"

bool file_get_prefix(char prefix[PATH_MAX], const char *path, const char *directory_name)
{
    if (!path_format(prefix, "%s", path))
        return false;

    char *slash = strrchr(prefix, '/');
    if (slash) {
        *slash = '\0';
        slash = strrchr(prefix, '/');
    }
    if (!slash || strcmp(slash + 1, directory_name) != 0)
        return false;
    *slash = '\0';
    return true;
}

void file_find_all(struct string_list *paths, const char *directory, const char *pattern)
{
    char escaped_directory[2 * PATH_MAX];
    char full_pattern[PATH_MAX];
    size_t length = 0;
    glob_t matches = {};

    for (; *directory && length + 2 < sizeof escaped_directory; directory++) {
        if (strchr("*?[\\", *directory))
            escaped_directory[length++] = '\\';
        escaped_directory[length++] = *directory;
    }
    escaped_directory[length] = '\0';

    if (!path_format(full_pattern, "%s/%s", escaped_directory, pattern))
        return;
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): only tilde expansion is unsafe */
    paths->out_of_memory |= glob(full_pattern, 0, nullptr, &matches) == GLOB_NOSPACE;
    for (size_t i = 0; i < matches.gl_pathc; i++)
        string_list_append(paths, matches.gl_pathv[i], PATH_MAX);
    globfree(&matches);
}

bool file_find_latest(char path[PATH_MAX], const char *directory, const char *pattern)
{
    STRING_LIST_CLEANUP struct string_list matches = {};
    const char *latest = nullptr;

    file_find_all(&matches, directory, pattern);
    for (size_t i = 0; i < matches.count; i++)
        if (!latest || strverscmp(matches.items[i], latest) > 0)
            latest = matches.items[i];
    return latest && path_format(path, "%s", latest);
}

bool file_is_executable(const char *path)
{
    struct stat metadata;

    return stat(path, &metadata) == 0 && S_ISREG(metadata.st_mode) && (metadata.st_mode & 0111);
}

bool file_read_head(char text[PATH_MAX], const char *path)
{
    struct stat metadata;

    if (stat(path, &metadata) < 0 || !S_ISREG(metadata.st_mode))
        return false;

    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return fd >= 0 && sys_read_text(fd, text, PATH_MAX) >= 0;
}

bool file_read_script(char text[PATH_MAX], const char *path)
{
    return file_read_head(text, path) && strncmp(text, "#!", 2) == 0;
}

bool file_read_setting(char value[PATH_MAX], const char *path, const char *key)
{
    char text[PATH_MAX];
    char *cursor = nullptr;

    if (!file_read_head(text, path))
        return false;
    for (char *line = strtok_r(text, "\r\n", &cursor); line;
         line = strtok_r(nullptr, "\r\n", &cursor)) {
        size_t key_length = strcspn(line, " =");

        if (key_length != strlen(key) || strncmp(line, key, key_length) != 0)
            continue;
        line += key_length + strspn(line + key_length, " =\"");
        return path_format(value, "%.*s", (int)strcspn(line, "\""), line);
    }
    return false;
}
