#include "profile/policy/policy.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"

#define LIMIT_FIELD(key, member, kind)                                                             \
    {key, #member, offsetof(struct stockade_limits, member), kind}
const struct limit_field limit_fields[POLICY_LIMIT_COUNT] = {
    LIMIT_FIELD("cpu_time", cpu_time_us, LIMIT_KIND_DURATION),
    LIMIT_FIELD("wall_time", wall_time_us, LIMIT_KIND_DURATION),
    LIMIT_FIELD("memory", memory_bytes, LIMIT_KIND_SIZE),
    LIMIT_FIELD("stack", stack_bytes, LIMIT_KIND_SIZE),
    LIMIT_FIELD("output", output_bytes, LIMIT_KIND_SIZE),
    LIMIT_FIELD("processes", processes, LIMIT_KIND_COUNT),
    LIMIT_FIELD("scratch", scratch_bytes, LIMIT_KIND_SIZE),
};

struct policy *policy_create(const char *name, struct stockade_error *error)
{
    struct policy *policy = calloc(1, sizeof *policy);

    if (!policy) {
        error_set(error, "out of memory");
        return nullptr;
    }
    policy->arena = (struct arena){.error = error, .document_type = "profile"};
    policy->profile = (struct stockade_profile){
        .name = arena_format(&policy->arena, "%s", name),
        .paths = policy->paths.items,
        .devices = policy->devices.items,
        .env = policy->env.items,
        .arguments = policy->arguments.items,
        .memory_errors = policy->memory_errors.items,
    };
    policy->clauses = arena_allocate(&policy->arena, POLICY_MAX_CLAUSES * sizeof *policy->clauses);
    if (policy->profile.name && policy->clauses)
        return policy;
    policy_free(policy);
    return nullptr;
}

void policy_free(struct policy *policy)
{
    if (policy)
        arena_free(&policy->arena);
    free(policy);
}

uint64_t policy_get_limit(const struct policy *policy, size_t field_index)
{
    uint64_t value = 0;

    memcpy(&value, (const char *)&policy->profile.limits + limit_fields[field_index].member_offset,
           sizeof value);
    return value;
}

void policy_set_limit(struct policy *policy, size_t field_index, uint64_t value)
{
    memcpy((char *)&policy->profile.limits + limit_fields[field_index].member_offset, &value,
           sizeof value);
}

uint32_t policy_get_default_action(int syscall_number)
{
    if (syscall_number > seccomp_syscall_resolve_name(NEWEST_KNOWN_SYSCALL))
        return SECCOMP_RET_ERRNO | ENOSYS;

    char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, syscall_number);
    uint32_t action = name ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | ENOSYS;
    free(name);
    return action;
}

bool pattern_contains(const struct argument_pattern *outer, const struct argument_pattern *inner)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENT_COUNT; i++)
        if ((outer->mask[i] & ~inner->mask[i]) ||
            (inner->value[i] & outer->mask[i]) != outer->value[i])
            return false;
    return true;
}

bool pattern_overlaps(const struct argument_pattern *first, const struct argument_pattern *second)
{
    for (size_t i = 0; i < SYSCALL_ARGUMENT_COUNT; i++)
        if ((first->value[i] ^ second->value[i]) & first->mask[i] & second->mask[i])
            return false;
    return true;
}
