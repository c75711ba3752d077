/* Writes a JSON tree as YAML. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* Returns false if out of memory or if writing to output fails. */
[[nodiscard]] bool write_yaml(FILE *output, json_t *tree);
