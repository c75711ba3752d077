/* The service's credentials. Only the front keeps them. */
#pragma once

#include "stockade.h"

/* A member is nullptr if its variable is unset or empty. */
struct secrets {
    char *shared_secret, *grant_secret, *bridge_token;
};

/* Copies the secrets from the environment, and erases the value of every secret variable there. */
[[nodiscard]] bool secrets_load(struct secrets *secrets, struct stockade_error *error);
void secrets_erase(struct secrets *secrets);

/* Whether entry, "NAME" or "NAME=value", is a variable that no workload may receive. */
bool is_secret_variable(const char *entry);
