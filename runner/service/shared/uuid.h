/* Random UUIDs in text form. */
#pragma once

#include <stddef.h>

static constexpr size_t UUID_SIZE = 37; /* includes the NUL */
static constexpr int NO_INSTANCE = -1;

/* Generates a version 4 UUID. Unless instance is NO_INSTANCE, it becomes the first two hex digits,
 * by which a proxy can route requests. */
void uuid_generate(char id[UUID_SIZE], int instance);

/* Checks only the length and the character set, which makes id safe as a file name. */
bool uuid_is_valid(const char *id);
