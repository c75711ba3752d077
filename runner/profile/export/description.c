/* jansson's setters release the value and fail if the container or the value is nullptr, so an
 * allocation failure propagates to the root of the tree. */
#include "profile/export/description.h"

#include <inttypes.h>
#include <string.h>

#include "common/error.h"
#include "common/macros.h"

/* Returns value if ok is true; otherwise releases it and returns nullptr. */
static json_t *release_on_failure(bool ok, json_t *value)
{
    if (ok)
        return value;
    json_decref(value);
    return nullptr;
}

/* Uses the largest unit that divides value. */
static json_t *describe_limit(uint64_t value, enum limit_kind kind)
{
    static const struct {
        enum limit_kind kind;
        uint64_t factor;
        char suffix[4];
    } units[] = {
        {LIMIT_KIND_DURATION, 1'000'000, "s"}, {LIMIT_KIND_DURATION, 1'000, "ms"},
        {LIMIT_KIND_DURATION, 1, "us"},        {LIMIT_KIND_SIZE, 1 << 30, "G"},
        {LIMIT_KIND_SIZE, 1 << 20, "M"},       {LIMIT_KIND_SIZE, 1 << 10, "K"},
    };

    if (value == STOCKADE_UNLIMITED)
        return json_string("none");
    for (size_t i = 0; i < ARRAY_SIZE(units); i++)
        if (units[i].kind == kind && value % units[i].factor == 0)
            return json_sprintf("%" PRIu64 "%s", value / units[i].factor, units[i].suffix);
    return json_integer((json_int_t)value);
}

static json_t *describe_limits(const struct policy *policy, enum description_style style)
{
    json_t *limits = json_object();
    int status = 0;

    for (size_t i = 0; i < POLICY_LIMIT_COUNT; i++) {
        const struct limit_field *field = &limit_fields[i];
        uint64_t value = policy_get_limit(policy, i);

        if (style == DESCRIPTION_PROFILE)
            status |= json_object_set_new(limits, field->key, describe_limit(value, field->kind));
        else if (value == STOCKADE_UNLIMITED)
            status |= json_object_set_new(limits, field->member_name, json_null());
        else
            status |=
                json_object_set_new(limits, field->member_name, json_integer((json_int_t)value));
    }
    return release_on_failure(status == 0, limits);
}

static json_t *describe_strings(const char *const *items)
{
    json_t *list = json_array();
    int status = 0;

    for (; *items; items++)
        status |= json_array_append_new(list, json_string(*items));
    return release_on_failure(status == 0, list);
}

static json_t *describe_env(const char *const *items)
{
    json_t *env = json_object();
    int status = 0;

    for (; *items; items++) {
        size_t name_length = strcspn(*items, "=");

        status |=
            json_object_setn_new(env, *items, name_length, json_string(*items + name_length + 1));
    }
    return release_on_failure(status == 0, env);
}

static json_t *describe_arguments(const char *const *items)
{
    json_t *programs = json_object();
    int status = 0;

    for (; *items; items++) {
        size_t name_length = strcspn(*items, "=");

        if (!json_object_getn(programs, *items, name_length))
            status |= json_object_setn_new(programs, *items, name_length, json_array());
        status |= json_array_append_new(json_object_getn(programs, *items, name_length),
                                        json_string(*items + name_length + 1));
    }
    return release_on_failure(status == 0, programs);
}

static json_t *describe_node(const struct node *node)
{
    if (node->kind == NODE_SCALAR)
        return json_string(node->text);

    json_t *tree = node->kind == NODE_LIST ? json_array() : json_object();
    int status = 0;
    for (const struct node *child = node->first_child; child; child = child->next_sibling)
        status |= child->key ? json_object_set_new(tree, child->key, describe_node(child))
                             : json_array_append_new(tree, describe_node(child));
    return release_on_failure(status == 0, tree);
}

/* Describes the rule of the clause at *clause_index, and advances past the clauses of that rule. A
 * system call whose clauses were all omitted as unreachable is not listed. */
static json_t *describe_rule(const struct policy *policy, size_t *clause_index)
{
    const struct rule *rule = policy->clauses[*clause_index].rule;
    json_t *syscall_names = json_array();
    json_t *entry = json_object();
    const char *previous_name = nullptr;
    int status = 0;

    for (; *clause_index < policy->clause_count && policy->clauses[*clause_index].rule == rule;
         ++*clause_index) {
        const char *name = policy->clauses[*clause_index].syscall_name;

        if (name != previous_name)
            status |= json_array_append_new(syscall_names, json_string(name));
        previous_name = name;
    }
    status |= json_object_set_new(entry, rule->action_key, syscall_names);
    if (rule->errno_node)
        status |= json_object_set_new(entry, "errno", describe_node(rule->errno_node));
    if (rule->when_node)
        status |= json_object_set_new(entry, "when", describe_node(rule->when_node));
    status |= json_object_set_new(entry, "reason", describe_node(rule->reason_node));
    return release_on_failure(status == 0, entry);
}

/* Masks and values are hexadecimal strings, because they may exceed INT64_MAX. */
static json_t *describe_clause(const struct clause *clause)
{
    const struct rule *rule = clause->rule;
    json_t *comparisons = json_array();
    int status = 0;

    for (unsigned i = 0; i < SYSCALL_ARGUMENT_COUNT; i++)
        if (clause->pattern.mask[i])
            status |= json_array_append_new(
                comparisons, json_pack("{si so so}", "index", (int)i, "mask",
                                       json_sprintf("%#" PRIx64, clause->pattern.mask[i]), "value",
                                       json_sprintf("%#" PRIx64, clause->pattern.value[i])));
    /* "file" is null if the file name is not valid UTF-8. */
    return json_pack("{ss sI so ss so? sI}", "call", clause->syscall_name, "action",
                     (json_int_t)rule->action, "args", release_on_failure(status == 0, comparisons),
                     "reason", rule->reason_node->text, "file", json_string(rule->node->file_name),
                     "line", (json_int_t)rule->node->line);
}

static json_t *describe_clauses(const struct policy *policy)
{
    json_t *clauses = json_array();
    int status = 0;

    for (size_t i = 0; i < policy->clause_count; i++)
        status |= json_array_append_new(clauses, describe_clause(&policy->clauses[i]));
    return release_on_failure(status == 0, clauses);
}

static json_t *describe_rules(const struct policy *policy)
{
    json_t *rules = json_array();
    int status = 0;

    for (size_t clause_index = 0; clause_index < policy->clause_count;)
        status |= json_array_append_new(rules, describe_rule(policy, &clause_index));
    return release_on_failure(status == 0, rules);
}

json_t *describe_policy(struct policy *policy, enum description_style style)
{
    const struct stockade_profile *profile = &policy->profile;
    // clang-format off
    json_t *tree = json_pack("{si ss so so so so so so sb sb sb so}",
        "version", FORMAT_VERSION,
        "description", policy->description,
        "limits", describe_limits(policy, style),
        "paths", describe_strings(profile->paths),
        "devices", describe_strings(profile->devices),
        "env", describe_env(profile->env),
        "arguments", describe_arguments(profile->arguments),
        "memory_errors", describe_strings(profile->memory_errors),
        "proc", profile->proc,
        "runtime", profile->runtime,
        "toolchains", profile->toolchains,
        "syscalls", describe_rules(policy));
    // clang-format on

    if (style == DESCRIPTION_NUMERIC)
        tree = release_on_failure(
            json_object_set_new(tree, "clauses", describe_clauses(policy)) == 0, tree);
    if (!tree)
        error_set(policy->arena.error, "out of memory");
    return tree;
}
