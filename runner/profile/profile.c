#include "profile/profile.h"

#include <string.h>
#include <strings.h>

const struct stockade_profile *profile_find_builtin(const char *name)
{
    for (const struct stockade_profile *profile = builtin_profiles; profile->name; profile++)
        if (strcasecmp(profile->name, name) == 0)
            return profile;
    return nullptr;
}

const char *profile_get_program_argument(const char *entry, const char *program_path)
{
    const char *name = basename(program_path);
    size_t length = strcspn(entry, "=");

    return length == strlen(name) && strncmp(entry, name, length) == 0 ? entry + length + 1
                                                                       : nullptr;
}

const char *stockade_profile_builtin_name(size_t index)
{
    const struct stockade_profile *profile = builtin_profiles;

    while (profile->name && index--)
        profile++;
    return profile->name;
}

struct stockade_limits stockade_profile_limits(const stockade_profile *profile)
{
    return (profile ? profile : profile_find_builtin("native"))->limits;
}
