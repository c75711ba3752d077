/* Environments: lists of "NAME=VALUE" entries. */
#pragma once

#include "common/string_list.h"
#include "stockade.h"

/* A variable of the calling process, or nullptr if it is unset or empty. */
const char *get_environment_variable(const char *name);

/* The last value of name, or nullptr. entries ends with nullptr, and may itself be nullptr. */
const char *environment_find(const char *const *entries, const char *name, size_t name_length);
const char *environment_get(const char *const *entries, const char *name);

/* These replace an existing entry of the same name. */
[[nodiscard]] bool environment_set_entry(struct string_list *environment, const char *entry,
                                         struct stockade_error *error);
/* A value of nullptr is reported as an allocation failure. */
[[nodiscard]] bool environment_set(struct string_list *environment, const char *name,
                                   const char *value, struct stockade_error *error);
[[nodiscard]] bool environment_set_all(struct string_list *environment, const char *const *entries,
                                       struct stockade_error *error);
