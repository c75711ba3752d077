/* stockade_profile_open and stockade_profile_close. A built-in profile is a constant; any other is
 * loaded from its file. */
#include "profile/loader.h"
#include "profile/profile.h"

stockade_profile *stockade_profile_open(const char *name_or_path, struct stockade_error *error)
{
    const struct stockade_profile *builtin = profile_find_builtin(name_or_path);

    if (builtin)
        return (stockade_profile *)builtin; /* no function writes through the handle */

    struct policy *policy = load_policy(name_or_path, error);
    return policy ? &policy->profile : nullptr;
}

void stockade_profile_close(stockade_profile *profile)
{
    if (profile && !profile->builtin)
        policy_free((struct policy *)profile);
}
