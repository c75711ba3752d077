/* A profile is read before the one that it extends, and the first value read for a setting takes
 * precedence. */
#include "profile/policy/parser.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "common/error.h"
#include "common/macros.h"
#include "profile/builtin_sources.h"
#include "profile/policy/rules.h"
#include "profile/yaml/document.h"

static constexpr int MAX_EXTENDS_DEPTH = 8;

enum profile_key {
    KEY_VERSION,
    KEY_DESCRIPTION,
    KEY_EXTENDS,
    KEY_LIMITS,
    KEY_PATHS,
    KEY_DEVICES,
    KEY_ENV,
    KEY_ARGUMENTS,
    KEY_MEMORY_ERRORS,
    KEY_PROC,
    KEY_RUNTIME,
    KEY_TOOLCHAINS,
    KEY_SYSCALLS,
    KEY_COUNT,
};
static const char *const profile_keys[KEY_COUNT + 1] = {
    "version",   "description",   "extends", "limits",  "paths",      "devices",  "env",
    "arguments", "memory_errors", "proc",    "runtime", "toolchains", "syscalls",
};

/* Which Boolean settings have been read already. */
struct boolean_state {
    bool is_proc_set, is_runtime_set, is_toolchains_set;
};

static bool read_limits(struct policy *policy, const struct node *mapping)
{
    static bool (*const parsers[])(const char *, uint64_t *, struct stockade_error *) = {
        [LIMIT_KIND_DURATION] = stockade_parse_duration,
        [LIMIT_KIND_SIZE] = stockade_parse_size,
        [LIMIT_KIND_COUNT] = stockade_parse_count,
    };
    struct arena *arena = &policy->arena;
    const char *keys[POLICY_LIMIT_COUNT + 1] = {};
    const struct node *fields[POLICY_LIMIT_COUNT];

    for (size_t i = 0; i < POLICY_LIMIT_COUNT; i++)
        keys[i] = limit_fields[i].key;
    if (!node_get_fields(arena, mapping, keys, fields))
        return false;
    for (size_t i = 0; i < POLICY_LIMIT_COUNT; i++) {
        struct stockade_error parse_error;
        uint64_t value = 0;

        if (!fields[i])
            continue;
        if (!node_require_scalar(arena, fields[i]))
            return false;
        if (!parsers[limit_fields[i].kind](fields[i]->text, &value, &parse_error))
            return node_set_error(arena, fields[i], "%s: %s", keys[i], parse_error.message);
        if (policy_get_limit(policy, i) == STOCKADE_DEFAULT)
            policy_set_limit(policy, i, value);
    }
    return true;
}

/* Validates node, which may be nullptr, and stores it in *value unless *is_set is true. */
static bool read_boolean(struct arena *arena, const struct node *node, bool *value, bool *is_set)
{
    static constexpr char LITERALS[][6] = {"false", "true", "no", "yes", "off", "on"};

    if (!node)
        return true;
    for (size_t i = 0; i < ARRAY_SIZE(LITERALS); i++) {
        if (strcasecmp(node->text, LITERALS[i]) == 0) {
            if (!*is_set)
                *value = i % 2 == 1;
            *is_set = true;
            return true;
        }
    }
    return node_set_error(arena, node, "%s must be true or false", node->key);
}

/* Merges the top-level fields of one document into policy. */
static bool merge_fields(struct policy *policy, const struct node *const *fields,
                         struct boolean_state *booleans)
{
    struct stockade_profile *profile = &policy->profile;
    struct arena *arena = &policy->arena;
    const struct node *description = fields[KEY_DESCRIPTION];

    if (!node_is_absent(description) && !node_require_scalar(arena, description))
        return false;
    if (!policy->description) /* not inherited, because it would describe another profile */
        policy->description = description ? description->text : "";
    return read_limits(policy, fields[KEY_LIMITS]) &&
           fields_read_strings(arena, fields[KEY_PATHS], &policy->paths, "/") &&
           fields_read_strings(arena, fields[KEY_DEVICES], &policy->devices, "/dev/") &&
           fields_read_strings(arena, fields[KEY_MEMORY_ERRORS], &policy->memory_errors, nullptr) &&
           fields_read_env(arena, fields[KEY_ENV], &policy->env) &&
           fields_read_arguments(arena, fields[KEY_ARGUMENTS], &policy->arguments) &&
           read_boolean(arena, fields[KEY_PROC], &profile->proc, &booleans->is_proc_set) &&
           read_boolean(arena, fields[KEY_RUNTIME], &profile->runtime, &booleans->is_runtime_set) &&
           read_boolean(arena, fields[KEY_TOOLCHAINS], &profile->toolchains,
                        &booleans->is_toolchains_set) &&
           parse_rules(policy, fields[KEY_SYSCALLS]);
}

/* extends_node is the "extends" entry that contains name_or_path, or nullptr. A relative path is
 * relative to the file of that entry. */
static const struct node *load_document(struct arena *arena, const char *name_or_path,
                                        const struct node *extends_node)
{
    for (const struct profile_source *source = builtin_sources; source->name; source++)
        if (strcasecmp(name_or_path, source->name) == 0)
            return document_parse(arena, source->name, source->text, strlen(source->text));

    const char *base_path = extends_node && *name_or_path != '/' ? extends_node->file_name : "";
    int directory_length = (int)(basename(base_path) - base_path);
    const char *path = arena_format(arena, "%.*s%s", directory_length, base_path, name_or_path);
    size_t length = 0;
    const char *text = path ? document_read_file(arena, path, &length) : nullptr;
    if (text)
        return document_parse(arena, path, text, length);
    if (errno == ENOENT && !strchr(name_or_path, '/'))
        error_append_remedy(arena->error, "\"stockade profile list\" lists the built-in profiles");
    if (extends_node)
        node_set_error(arena, extends_node, "%s", arena->error->message);
    return nullptr;
}

static bool load_fields(struct arena *arena, const char *name_or_path,
                        const struct node *extends_node, const struct node **fields)
{
    const struct node *root = load_document(arena, name_or_path, extends_node);

    return root && fields_check_version(arena, root) &&
           node_get_fields(arena, root, profile_keys, fields);
}

bool parse_policy(struct policy *policy, const char *name_or_path)
{
    struct arena *arena = &policy->arena;
    struct boolean_state booleans = {};
    const struct node *fields[KEY_COUNT];
    const struct node *extends_node = nullptr;

    for (int depth = 0;; depth++) {
        if (!load_fields(arena, name_or_path, extends_node, fields) ||
            !merge_fields(policy, fields, &booleans))
            return false;
        extends_node = fields[KEY_EXTENDS];
        if (!extends_node)
            break;
        if (!node_require_scalar(arena, extends_node))
            return false;
        if (depth == MAX_EXTENDS_DEPTH)
            return node_set_error(arena, extends_node,
                                  "the \"extends\" chain has a cycle or is more than %d deep",
                                  MAX_EXTENDS_DEPTH);
        name_or_path = extends_node->text;
    }
    /* An unset limit takes the value of "native", so that omitting a limit never removes it. */
    return load_fields(arena, "native", nullptr, fields) && read_limits(policy, fields[KEY_LIMITS]);
}
