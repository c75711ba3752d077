#include "service/shared/secrets.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"
#include "common/macros.h"
#include "service/shared/allocation.h"
#include "service/shared/setting.h"

static constexpr size_t MIN_GRANT_SECRET_LENGTH = 16;

static const char *const SECRET_VARIABLES[] = {
    "SANDBOX_SHARED_SECRET",
    "PTH_EXECUTION_GRANT_SECRET",
    "PTH_MEMORY_BRIDGE_TOKEN",
    "DATABASE_URL",
    "REDIS_URL",
    "POSTGRES_PASSWORD",
    "PI_ANTHROPIC_API_KEY",
    "PI_OPENAI_API_KEY",
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
};

bool is_secret_variable(const char *entry)
{
    size_t length = strcspn(entry, "=");

    for (size_t i = 0; i < ARRAY_SIZE(SECRET_VARIABLES); i++)
        if (strlen(SECRET_VARIABLES[i]) == length && !memcmp(entry, SECRET_VARIABLES[i], length))
            return true;
    return false;
}

static char *copy_variable(const char *name)
{
    const char *value = get_setting(name);

    return value ? duplicate_string(value) : nullptr;
}

/* secret may be nullptr. */
static bool check_header_value(const char *name, const char *secret, struct stockade_error *error)
{
    for (; secret && *secret; secret++)
        if ((unsigned char)*secret < ' ')
            return error_set(error,
                             "%s contains a line break or another control character, which is "
                             "invalid in an HTTP header",
                             name);
    return true;
}

bool secrets_load(struct secrets *secrets, struct stockade_error *error)
{
    secrets->shared_secret = copy_variable("SANDBOX_SHARED_SECRET");
    secrets->grant_secret = copy_variable("PTH_EXECUTION_GRANT_SECRET");
    secrets->bridge_token = copy_variable("PTH_MEMORY_BRIDGE_TOKEN");
    /* unsetenv would leave the bytes in /proc/PID/environ. */
    for (char **entry = environ; *entry; entry++) {
        char *separator = strchr(*entry, '=');
        if (separator && is_secret_variable(*entry))
            sodium_memzero(separator + 1, strlen(separator + 1));
    }
    if (secrets->grant_secret && strlen(secrets->grant_secret) < MIN_GRANT_SECRET_LENGTH)
        return error_set(error, "PTH_EXECUTION_GRANT_SECRET must have at least %zu characters",
                         MIN_GRANT_SECRET_LENGTH);
    return check_header_value("SANDBOX_SHARED_SECRET", secrets->shared_secret, error) &&
           check_header_value("PTH_MEMORY_BRIDGE_TOKEN", secrets->bridge_token, error);
}

void secrets_erase(struct secrets *secrets)
{
    char *values[] = {secrets->shared_secret, secrets->grant_secret, secrets->bridge_token};

    for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
        if (values[i])
            sodium_memzero(values[i], strlen(values[i]));
        free(values[i]);
    }
    *secrets = (struct secrets){};
}
