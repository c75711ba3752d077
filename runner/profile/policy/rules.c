#include "profile/policy/rules.h"

#include <ctype.h>
#include <errno.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>

#include "common/arithmetic.h"
#include "profile/policy/symbols.h"

static constexpr long MAX_ERRNO = 4094; /* the largest that libseccomp accepts */
static constexpr size_t MAX_EXPRESSION_LENGTH = 511;

enum rule_key { KEY_ALLOW, KEY_REFUSE, KEY_KILL, KEY_ERRNO, KEY_WHEN, KEY_REASON, KEY_COUNT };
static const char *const rule_keys[KEY_COUNT + 1] = {"allow", "refuse", "kill",
                                                     "errno", "when",   "reason"};

/* The masked argument must equal one of the values. All zero if the argument is unconstrained. */
struct condition {
    uint64_t mask;
    uint64_t *values;
    size_t value_count;
};

struct rule_parser {
    struct policy *policy;
    struct arena *arena;
    size_t overriding_clause_count;   /* the clauses from the files that extend this one */
    size_t remaining_clause_capacity; /* omitted clauses consume it too, which bounds the work */
};

static uint64_t get_width_mask(unsigned width_bits)
{
    return width_bits == 32 ? UINT32_MAX : UINT64_MAX;
}

/* Parses a number or the name of a constant. */
static bool parse_term(const char *text, size_t length, uint64_t *value)
{
    char *end = nullptr;
    bool has_octal_prefix = length > 2 && text[0] == '0' && text[1] == 'o';

    if (!isdigit((unsigned char)text[*text == '-']))
        return symbols_find_constant(text, length, value);
    errno = 0;
    if (*text == '-')
        *value = (uint64_t)strtoll(text, &end, 0);
    else
        *value = has_octal_prefix ? strtoull(text + 2, &end, 8) : strtoull(text, &end, 0);
    return errno == 0 && end == text + length;
}

/* Evaluates terms joined by "|". A leading "~" inverts the result. */
static bool parse_expression(struct arena *arena, const struct node *node, unsigned width_bits,
                             uint64_t *value)
{
    uint64_t width_mask = get_width_mask(width_bits);
    bool is_inverted = *node->text == '~';
    const char *text = node->text + is_inverted;

    if (!node_require_scalar(arena, node))
        return false;
    if (strlen(text) > MAX_EXPRESSION_LENGTH)
        return node_set_error(arena, node, "the value is %zu bytes long; the limit is %zu",
                              strlen(text), MAX_EXPRESSION_LENGTH);
    *value = 0;
    do {
        text += strspn(text, " \n");
        size_t length = strcspn(text, "| \n");
        uint64_t term = 0;

        if (!parse_term(text, length, &term))
            return node_set_error(arena, node, "\"%.*s\" is neither a number nor a known constant",
                                  (int)min_u64(length, 40), text);
        if (term > width_mask && term < (uint64_t)INT32_MIN)
            return node_set_error(arena, node, "%.*s does not fit this 32-bit argument",
                                  (int)length, text);
        *value |= term;
        text += length + strspn(text + length, " \n");
        if (*text && *text != '|')
            return node_set_error(arena, node,
                                  "join flags with \"|\", and list alternatives as [A, B]");
    } while (*text++);
    *value = (is_inverted ? ~*value : *value) & width_mask;
    return true;
}

/* The kernel ignores the high half of a 32-bit argument, but seccomp receives it. Comparing either
 * too many or too few bits lets a program bypass the rule, so there is no default width.
 * bits_node is the condition's "bits" entry, or nullptr. */
static bool determine_width(struct arena *arena, const struct node *condition_node,
                            const struct node *bits_node, const char *syscall_name,
                            size_t argument_index, unsigned *width_bits)
{
    unsigned known_bits = symbols_get_argument_width(syscall_name, argument_index);

    *width_bits = known_bits;
    if (!bits_node)
        return known_bits ||
               node_set_error(arena, condition_node,
                              "the width of arg%zu of %s is unknown; write "
                              "{is: VALUE, bits: 32} for an int, or 64 for a long or pointer",
                              argument_index, syscall_name);
    if (strcmp(bits_node->text, "32") != 0 && strcmp(bits_node->text, "64") != 0)
        return node_set_error(arena, bits_node, "bits must be 32 or 64, not \"%.20s\"",
                              bits_node->text);
    *width_bits = strcmp(bits_node->text, "32") == 0 ? 32 : 64;
    return !known_bits || known_bits == *width_bits ||
           node_set_error(arena, bits_node, "the kernel reads %u bits of arg%zu of %s, not %u",
                          known_bits, argument_index, syscall_name, *width_bits);
}

/* node is a value, a list of values, or a mapping with the keys "is", "mask" and "bits". */
static bool parse_condition(struct arena *arena, const struct node *node, const char *syscall_name,
                            size_t argument_index, struct condition *condition)
{
    enum { FIELD_IS, FIELD_MASK, FIELD_BITS, FIELD_COUNT };
    static const char *const keys[FIELD_COUNT + 1] = {"is", "mask", "bits"};
    const struct node *fields[FIELD_COUNT] = {[FIELD_IS] = node};
    unsigned width_bits = 0;

    if (node->kind == NODE_MAPPING && !node_get_fields(arena, node, keys, fields))
        return false;
    if (!node_require_scalar_list(arena, fields[FIELD_IS]) ||
        !determine_width(arena, node, fields[FIELD_BITS], syscall_name, argument_index,
                         &width_bits))
        return false;
    *condition = (struct condition){.mask = get_width_mask(width_bits)};
    if (fields[FIELD_MASK] &&
        !parse_expression(arena, fields[FIELD_MASK], width_bits, &condition->mask))
        return false;
    FOR_EACH_ITEM (item, fields[FIELD_IS])
        condition->value_count++;
    if (!condition->value_count)
        return node_set_error(arena, node, "arg%zu needs a value to compare with (\"is\")",
                              argument_index);

    uint64_t *value = arena_allocate(arena, condition->value_count * sizeof *value);
    condition->values = value;
    FOR_EACH_ITEM (item, fields[FIELD_IS]) {
        if (!value || !parse_expression(arena, item, width_bits, value))
            return false;
        if (*value++ & ~condition->mask)
            return node_set_error(
                arena, item, "%.60s has bits outside the mask, so it never matches", item->text);
    }
    return true;
}

/* Parses the rule's "when" into one condition per argument. *pattern_count is the number of
 * combinations of their values. */
static bool parse_conditions(struct rule_parser *parser, const struct clause *clause,
                             struct condition *conditions, size_t *pattern_count)
{
    static const char *const keys[SYSCALL_ARGUMENT_COUNT + 1] = {"arg0", "arg1", "arg2",
                                                                 "arg3", "arg4", "arg5"};
    const struct node *fields[SYSCALL_ARGUMENT_COUNT];

    if (!node_get_fields(parser->arena, clause->rule->when_node, keys, fields))
        return false;
    *pattern_count = 1;
    for (size_t i = 0; i < SYSCALL_ARGUMENT_COUNT; i++) {
        if (!fields[i])
            continue;
        if (!parse_condition(parser->arena, fields[i], clause->syscall_name, i, &conditions[i]))
            return false;
        *pattern_count = saturating_multiply(*pattern_count, conditions[i].value_count);
    }
    if (*pattern_count > parser->remaining_clause_capacity)
        return node_set_error(
            parser->arena, clause->rule->node,
            "the rules expand to more than %zu combinations of system call and argument values",
            POLICY_MAX_CLAUSES);
    parser->remaining_clause_capacity -= *pattern_count;
    return true;
}

/* Appends clause unless an earlier clause shadows it. Shadowing by a profile that extends this one
 * is intended. Within one file, shadowing with a different action is an error, because the
 * unreachable rule may have been meant to forbid something. */
static bool append_clause(struct rule_parser *parser, const struct node *name_node,
                          const struct clause *clause)
{
    struct policy *policy = parser->policy;

    for (size_t i = 0; i < policy->clause_count; i++) {
        const struct clause *earlier = &policy->clauses[i];

        if (earlier->syscall_number != clause->syscall_number ||
            !pattern_contains(&earlier->pattern, &clause->pattern))
            continue;
        return i < parser->overriding_clause_count ||
               earlier->rule->action == clause->rule->action ||
               node_set_error(parser->arena, name_node,
                              "the rule on line %zu already matches these arguments of %s; the "
                              "first matching rule applies, so put the exception first",
                              earlier->rule->node->line, clause->syscall_name);
    }
    policy->clauses[policy->clause_count++] = *clause;
    return true;
}

/* Appends one clause for each combination of the values in the rule's conditions. */
static bool append_syscall_clauses(struct rule_parser *parser, const struct rule *rule,
                                   const struct node *name_node)
{
    struct condition conditions[SYSCALL_ARGUMENT_COUNT] = {};
    char *name = arena_format(parser->arena, "%.60s", name_node->text);
    size_t pattern_count = 0;

    if (!name)
        return false;
    for (char *character = name; *character; character++)
        *character = (char)tolower((unsigned char)*character);

    struct clause clause = {
        .rule = rule, .syscall_name = name, .syscall_number = seccomp_syscall_resolve_name(name)};
    if (clause.syscall_number == __NR_SCMP_ERROR || clause.syscall_number >= SYSCALL_NUMBER_LIMIT)
        return node_set_error(parser->arena, name_node, "unknown system call \"%s\"%s", name,
                              strpbrk(name, " ,") ? "; write a list as [read, write]" : "");
    if (!parse_conditions(parser, &clause, conditions, &pattern_count))
        return false;
    for (size_t pattern_index = 0; pattern_index < pattern_count; pattern_index++) {
        /* A mixed-radix number with one digit, an index into values, for each condition. */
        size_t digits = pattern_index;

        for (size_t i = 0; i < SYSCALL_ARGUMENT_COUNT; i++) {
            if (!conditions[i].value_count)
                continue;
            clause.pattern.mask[i] = conditions[i].mask;
            clause.pattern.value[i] = conditions[i].values[digits % conditions[i].value_count];
            digits /= conditions[i].value_count;
        }
        if (!append_clause(parser, name_node, &clause))
            return false;
    }
    return true;
}

/* Adds the value of "errno" to rule->action. */
static bool parse_errno(struct arena *arena, struct rule *rule)
{
    if (rule->action != SECCOMP_RET_ERRNO)
        return !rule->errno_node ||
               node_set_error(arena, rule->errno_node, "errno is valid only with \"refuse\"");
    if (!rule->errno_node)
        return node_set_error(arena, rule->node,
                              "\"refuse\" needs an errno, such as \"errno: EPERM\"");
    if (!node_require_scalar(arena, rule->errno_node))
        return false;

    const char *text = rule->errno_node->text;
    bool is_numeric = !text[strspn(text, "0123456789")];
    long error_number = is_numeric ? strtol(text, nullptr, 10) : symbols_find_errno(text);
    if (error_number < 0 || error_number > MAX_ERRNO)
        return node_set_error(arena, rule->errno_node,
                              "unknown errno \"%.40s\"; expected a name or a number up to %ld",
                              text, MAX_ERRNO);
    rule->action |= (uint32_t)error_number;
    return true;
}

static bool parse_rule(struct rule_parser *parser, const struct node *node)
{
    static constexpr uint32_t ACTIONS[] = {
        [KEY_ALLOW] = SECCOMP_RET_ALLOW,
        [KEY_REFUSE] = SECCOMP_RET_ERRNO,
        [KEY_KILL] = SECCOMP_RET_KILL_PROCESS,
    };
    struct arena *arena = parser->arena;
    struct rule *rule = arena_allocate(arena, sizeof *rule);
    const struct node *fields[KEY_COUNT];
    size_t action_index = KEY_ALLOW;

    if (!rule || !node_get_fields(arena, node, rule_keys, fields))
        return false;
    if (!!fields[KEY_ALLOW] + !!fields[KEY_REFUSE] + !!fields[KEY_KILL] != 1)
        return node_set_error(arena, node, "a rule needs exactly one of allow, refuse and kill");
    while (!fields[action_index])
        action_index++;
    const struct node *syscall_names = fields[action_index];
    *rule = (struct rule){
        .action_key = rule_keys[action_index],
        .action = ACTIONS[action_index],
        .node = node,
        .reason_node = fields[KEY_REASON],
        .errno_node = fields[KEY_ERRNO],
        .when_node = fields[KEY_WHEN],
    };
    if (!rule->reason_node)
        return node_set_error(arena, node, "a rule needs a reason");
    if (rule->when_node && !rule->when_node->first_child)
        return node_set_error(arena, rule->when_node,
                              "\"when\" needs a condition, such as {arg0: 1}");
    if (!node_require_scalar(arena, rule->reason_node) || !parse_errno(arena, rule) ||
        !node_require_scalar_list(arena, syscall_names))
        return false;
    if (!node_get_first_item(syscall_names))
        return node_set_error(arena, syscall_names, "the rule names no system call");
    FOR_EACH_ITEM (name_node, syscall_names)
        if (!append_syscall_clauses(parser, rule, name_node))
            return false;
    return true;
}

bool parse_rules(struct policy *policy, const struct node *list)
{
    struct rule_parser parser = {
        .policy = policy,
        .arena = &policy->arena,
        .overriding_clause_count = policy->clause_count,
        .remaining_clause_capacity = POLICY_MAX_CLAUSES - policy->clause_count,
    };

    if (node_is_absent(list))
        return true;
    if (list->kind != NODE_LIST)
        return node_set_error(parser.arena, list,
                              "syscalls must be a list of rules, each starting with \"-\"");
    FOR_EACH_ITEM (item, list)
        if (!parse_rule(&parser, item))
            return false;
    return true;
}
