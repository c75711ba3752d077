#include "profile/loader.h"

#include "profile/compiler/compiler.h"
#include "profile/policy/parser.h"

struct policy *load_policy(const char *name_or_path, struct stockade_error *error)
{
    struct policy *policy = policy_create(name_or_path, error);

    if (policy && parse_policy(policy, name_or_path) && compile_policy(policy))
        return policy;
    policy_free(policy);
    return nullptr;
}
