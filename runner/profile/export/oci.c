#include "profile/export/oci.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>

#include "common/error.h"

#if defined(__x86_64__)
static constexpr char ARCHITECTURE[] = "SCMP_ARCH_X86_64";
#elif defined(__aarch64__)
static constexpr char ARCHITECTURE[] = "SCMP_ARCH_AARCH64";
#else
#error "Stockade supports x86-64 and aarch64"
#endif

static constexpr uint32_t DEFAULT_ACTION = SECCOMP_RET_ERRNO | ENOSYS;
static constexpr size_t MAX_PATTERNS = 4096;

struct oci_exporter {
    struct policy *policy;
    json_t *entries;        /* the array "syscalls" */
    json_t *entries_by_key; /* the same entries; the key is the bytes of pattern and action */
    size_t pattern_count;
    /* The system call that is being exported. */
    const char *syscall_name;
    int syscall_number;
};

static json_t *create_entry(uint32_t action)
{
    if ((action & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO)
        return json_pack("{s[] ss si}", "names", "action", "SCMP_ACT_ERRNO", "errnoRet",
                         (int)(action & SECCOMP_RET_DATA));
    return json_pack("{s[] ss}", "names", "action",
                     action == SECCOMP_RET_ALLOW ? "SCMP_ACT_ALLOW" : "SCMP_ACT_KILL_PROCESS");
}

static bool add_argument_comparisons(json_t *entry, const struct argument_pattern *pattern)
{
    for (unsigned i = 0; i < SYSCALL_ARGUMENT_COUNT; i++) {
        if (!pattern->mask[i])
            continue;
        if (!json_object_get(entry, "args") && json_object_set_new(entry, "args", json_array()) < 0)
            return false;
        /* These casts may give negative numbers; write_json_token converts them back. */
        json_t *comparison =
            json_pack("{si sI sI ss}", "index", (int)i, "value", (json_int_t)pattern->mask[i],
                      "valueTwo", (json_int_t)pattern->value[i], "op", "SCMP_CMP_MASKED_EQ");
        if (json_array_append_new(json_object_get(entry, "args"), comparison) < 0)
            return false;
    }
    return true;
}

/* Adds the current system call to the entry for pattern and action, which is created if needed. */
static bool add_pattern(struct oci_exporter *exporter, const struct argument_pattern *pattern,
                        uint32_t action)
{
    struct stockade_error *error = exporter->policy->arena.error;

    if (++exporter->pattern_count > MAX_PATTERNS)
        return error_set(error, "the conditions on %s make the OCI export exceed %zu rules",
                         exporter->syscall_name, MAX_PATTERNS);
    if (action == DEFAULT_ACTION)
        return true;

    char key[sizeof *pattern + sizeof action];
    memcpy(mempcpy(key, pattern, sizeof *pattern), &action, sizeof action);
    json_t *entry = json_object_getn(exporter->entries_by_key, key, sizeof key);
    if (!entry) {
        entry = create_entry(action);
        if (json_array_append_new(exporter->entries, entry) < 0 ||
            json_object_setn_nocheck(exporter->entries_by_key, key, sizeof key, entry) < 0 ||
            !add_argument_comparisons(entry, pattern))
            return error_set(error, "out of memory");
    }
    json_t *names = json_object_get(entry, "names");
    return json_array_append_new(names, json_string(exporter->syscall_name)) == 0 ||
           error_set(error, "out of memory");
}

/* Whether clause matches the current system call for some arguments in region. */
static bool can_match_in_region(const struct oci_exporter *exporter, const struct clause *clause,
                                const struct argument_pattern *region)
{
    return clause->syscall_number == exporter->syscall_number &&
           pattern_overlaps(&clause->pattern, region);
}

/* Among the arguments in which first_clause tests a bit that region does not fix, returns the index
 * of the one that the most clauses test, or -1 if there is none. Splitting on any other argument
 * would duplicate those clauses in both halves. */
static int select_split_argument(const struct oci_exporter *exporter,
                                 const struct argument_pattern *region,
                                 const struct clause *first_clause)
{
    const struct clause *end = exporter->policy->clauses + exporter->policy->clause_count;
    size_t best_clause_count = 0;
    int best_index = -1;

    for (unsigned i = 0; i < SYSCALL_ARGUMENT_COUNT; i++) {
        uint64_t unfixed_bits = first_clause->pattern.mask[i] & ~region->mask[i];
        size_t clause_count = 0;

        for (const struct clause *clause = first_clause; unfixed_bits && clause < end; clause++)
            clause_count += (clause->pattern.mask[i] & unfixed_bits) &&
                            can_match_in_region(exporter, clause, region);
        if (clause_count > best_clause_count) {
            best_clause_count = clause_count;
            best_index = (int)i;
        }
    }
    return best_index;
}

/* Splits region on one bit at a time until each part has a single action, and adds the parts. No
 * clause before clause_index can match in region. */
static bool partition_region(struct oci_exporter *exporter, struct argument_pattern region,
                             size_t clause_index)
{
    const struct policy *policy = exporter->policy;

    while (clause_index < policy->clause_count &&
           !can_match_in_region(exporter, &policy->clauses[clause_index], &region))
        clause_index++;
    if (clause_index == policy->clause_count)
        return add_pattern(exporter, &region, policy_get_default_action(exporter->syscall_number));

    const struct clause *clause = &policy->clauses[clause_index];
    int argument_index = select_split_argument(exporter, &region, clause);
    if (argument_index < 0)
        return add_pattern(exporter, &region, clause->rule->action);

    uint64_t unfixed_bits = clause->pattern.mask[argument_index] & ~region.mask[argument_index];
    uint64_t highest_bit = (uint64_t)1 << (63 - __builtin_clzll(unfixed_bits));
    region.mask[argument_index] |= highest_bit;
    if (!partition_region(exporter, region, clause_index))
        return false;
    region.value[argument_index] |= highest_bit;
    return partition_region(exporter, region, clause_index);
}

static bool add_all_syscalls(struct oci_exporter *exporter)
{
    bool ok = true;

    for (int number = 0; ok && number < SYSCALL_NUMBER_LIMIT; number++) {
        char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number);

        exporter->syscall_name = name;
        exporter->syscall_number = number;
        ok = !name || partition_region(exporter, (struct argument_pattern){}, 0);
        free(name);
    }
    return ok;
}

/* The callback for json_dump_callback. OCI masks and values are unsigned 64-bit integers, but
 * jansson prints only signed ones, so this prints each negative number as unsigned. jansson passes
 * a number in one call, and no string in this format starts with "-". */
static int write_json_token(const char *token, size_t size, void *output)
{
    char digits[24];

    if (size == 0 || *token != '-' || size >= sizeof digits)
        return fwrite(token, 1, size, output) == size ? 0 : -1;
    (void)snprintf(digits, sizeof digits, "%.*s", (int)size, token);
    return fprintf(output, "%" PRIu64, (uint64_t)strtoll(digits, nullptr, 10)) < 0 ? -1 : 0;
}

bool write_oci_json(FILE *output, struct policy *policy)
{
    json_auto_t *entries_by_key = json_object();
    struct oci_exporter exporter = {
        .policy = policy, .entries = json_array(), .entries_by_key = entries_by_key};
    json_auto_t *tree =
        json_pack("{ss si s[s] so}", "defaultAction", "SCMP_ACT_ERRNO", "defaultErrnoRet", ENOSYS,
                  "architectures", ARCHITECTURE, "syscalls", exporter.entries);

    if (!tree)
        return error_set(policy->arena.error, "out of memory");
    return add_all_syscalls(&exporter) &&
           json_dump_callback(tree, write_json_token, output, JSON_INDENT(2)) == 0 &&
           fputc('\n', output) != EOF;
}
