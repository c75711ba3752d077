/* stockade_profile_export: writes a profile as YAML, JSON, BPF or OCI JSON. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/error.h"
#include "common/sys.h"
#include "profile/export/description.h"
#include "profile/export/oci.h"
#include "profile/export/yaml_writer.h"
#include "profile/loader.h"

static bool write_policy(FILE *output, struct policy *policy, enum stockade_export_format format)
{
    const struct stockade_profile *profile = &policy->profile;
    json_auto_t *tree = nullptr;

    switch (format) {
    case STOCKADE_EXPORT_BPF:
        return fwrite(profile->filter, sizeof *profile->filter, profile->filter_length, output) ==
               profile->filter_length;
    case STOCKADE_EXPORT_YAML:
        tree = describe_policy(policy, DESCRIPTION_PROFILE);
        return tree && write_yaml(output, tree);
    case STOCKADE_EXPORT_JSON:
        tree = describe_policy(policy, DESCRIPTION_NUMERIC);
        return tree && json_dumpf(tree, output, JSON_INDENT(2)) == 0 && fputc('\n', output) != EOF;
    case STOCKADE_EXPORT_OCI:
        return write_oci_json(output, policy);
    default:
        return error_set(policy->arena.error, "unknown export format %d", (int)format);
    }
}

bool stockade_profile_export(const char *name_or_path, enum stockade_export_format format, int fd,
                             struct stockade_error *error)
{
    struct policy *policy = load_policy(name_or_path, error);
    char *data = nullptr;
    size_t size = 0;

    if (!policy)
        return false;
    /* The default message: a step that fails for another reason replaces it. */
    error_set(error, "out of memory");
    /* The output is buffered in memory, so that a failed export writes nothing to fd. */
    FILE *buffer = open_memstream(&data, &size);
    bool ok = buffer && write_policy(buffer, policy, format);
    ok = buffer && fclose(buffer) == 0 && ok &&
         (check_status(sys_write_all(fd, data, size)) ||
          error_set_errno(error, "cannot write the profile"));
    if (ok)
        error->message[0] = '\0';
    free(data);
    policy_free(policy);
    return ok;
}
