/* A parsed profile, merged with every profile that it extends. */
#pragma once

#include "profile/profile.h"
#include "profile/yaml/fields.h"

static constexpr size_t POLICY_MAX_CLAUSES = 2048;
static constexpr size_t POLICY_LIMIT_COUNT = 7;
static constexpr unsigned SYSCALL_ARGUMENT_COUNT = 6;
/* Every system call number of the supported architectures is below this. */
static constexpr int SYSCALL_NUMBER_LIMIT = 1024;
/* Fixed for format version 1, so that a libseccomp upgrade cannot change a default action. */
static constexpr char NEWEST_KNOWN_SYSCALL[] = "process_mrelease";

/* Matches a system call if (argument[i] & mask[i]) == value[i] for every i. */
struct argument_pattern {
    uint64_t mask[SYSCALL_ARGUMENT_COUNT];
    uint64_t value[SYSCALL_ARGUMENT_COUNT];
};

/* One entry of "syscalls". */
struct rule {
    const char *action_key; /* "allow", "refuse" or "kill" */
    uint32_t action;        /* SECCOMP_RET_*, including the errno */
    const struct node *node, *reason_node;
    const struct node *errno_node, *when_node; /* nullptr if the key is absent */
};

/* A rule, restricted to one system call and one argument pattern. */
struct clause {
    const struct rule *rule;
    const char *syscall_name;
    int syscall_number; /* negative if this architecture lacks the system call */
    struct argument_pattern pattern;
};

struct policy {
    struct stockade_profile profile; /* first, so that stockade_profile_close can cast to policy */
    struct arena arena;
    const char *description;
    struct string_array paths, devices, env, arguments, memory_errors;
    struct clause *clauses; /* the first clause that matches determines the action */
    size_t clause_count;
};

enum limit_kind { LIMIT_KIND_DURATION, LIMIT_KIND_SIZE, LIMIT_KIND_COUNT };

/* Maps a key of "limits" to a member of struct stockade_limits. */
struct limit_field {
    const char *key;
    const char *member_name;
    size_t member_offset;
    enum limit_kind kind;
};
extern const struct limit_field limit_fields[POLICY_LIMIT_COUNT];

/* Returns an empty policy whose arena reports to error, or nullptr if out of memory. */
[[nodiscard]] struct policy *policy_create(const char *name, struct stockade_error *error);
void policy_free(struct policy *policy);

/* field_index is an index into limit_fields. */
uint64_t policy_get_limit(const struct policy *policy, size_t field_index);
void policy_set_limit(struct policy *policy, size_t field_index, uint64_t value);

/* The action if no clause matches: KILL_PROCESS, or ERRNO with ENOSYS for a number that is
 * unassigned or above that of NEWEST_KNOWN_SYSCALL. */
uint32_t policy_get_default_action(int syscall_number);

/* Whether outer matches all arguments that inner matches. */
bool pattern_contains(const struct argument_pattern *outer, const struct argument_pattern *inner);

/* Whether some arguments match both patterns. */
bool pattern_overlaps(const struct argument_pattern *first, const struct argument_pattern *second);
