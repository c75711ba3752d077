#include "common/environment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"

const char *get_environment_variable(const char *name)
{
    const char *value = secure_getenv(name);

    return value && *value ? value : nullptr;
}

const char *environment_find(const char *const *entries, const char *name, size_t name_length)
{
    const char *value = nullptr;

    for (; entries && *entries; entries++)
        if (strncmp(*entries, name, name_length) == 0 && (*entries)[name_length] == '=')
            value = *entries + name_length + 1;
    return value;
}

const char *environment_get(const char *const *entries, const char *name)
{
    return environment_find(entries, name, strlen(name));
}

bool environment_set_entry(struct string_list *environment, const char *entry,
                           struct stockade_error *error)
{
    size_t prefix_length = strcspn(entry, "=") + 1;

    if (entry[0] == '=' || !strchr(entry, '='))
        return error_set(error, "the environment entry \"%s\" is not NAME=VALUE", entry);
    string_list_append(environment, entry, strlen(entry));
    if (environment->out_of_memory)
        return error_set(error, "cannot build the environment: out of memory");

    char **last = &environment->items[environment->count - 1];
    for (char **earlier = environment->items; earlier < last; earlier++)
        if (strncmp(*earlier, entry, prefix_length) == 0) {
            free(*earlier);
            *earlier = *last;
            *last = nullptr;
            environment->count--;
            break;
        }
    return true;
}

bool environment_set(struct string_list *environment, const char *name, const char *value,
                     struct stockade_error *error)
{
    char *entry = nullptr;

    if (!value || asprintf(&entry, "%s=%s", name, value) < 0)
        return error_set(error, "cannot build the environment: out of memory");
    bool is_set = environment_set_entry(environment, entry, error);
    free(entry);
    return is_set;
}

bool environment_set_all(struct string_list *environment, const char *const *entries,
                         struct stockade_error *error)
{
    for (; entries && *entries; entries++)
        if (!environment_set_entry(environment, *entries, error))
            return false;
    return true;
}
