/* Turns listed path mappings into access: a detached mount and a Landlock rule for each. */
#pragma once

#include "lib/sandbox/sandbox.h"

/* list is one of the two in sandbox->shared. Redundant mappings are first removed from it. */
[[nodiscard]] bool grant_mappings(struct sandbox *sandbox, struct mapping_list *list,
                                  struct stockade_error *error);
