#include "service/shared/uuid.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

void uuid_generate(char id[UUID_SIZE], int instance)
{
    unsigned char bytes[16];
    char hex[2 * sizeof bytes + 1];

    randombytes_buf(bytes, sizeof bytes);
    if (instance != NO_INSTANCE)
        bytes[0] = instance;
    bytes[6] = 0x40 | (bytes[6] & 0x0f); /* the version */
    bytes[8] = 0x80 | (bytes[8] & 0x3f); /* the variant */
    sodium_bin2hex(hex, sizeof hex, bytes, sizeof bytes);
    (void)snprintf(id, UUID_SIZE, "%.8s-%.4s-%.4s-%.4s-%.12s", hex, hex + 8, hex + 12, hex + 16,
                   hex + 20);
}

bool uuid_is_valid(const char *id)
{
    return strnlen(id, UUID_SIZE) == UUID_SIZE - 1 &&
           strspn(id, "0123456789abcdef-") == UUID_SIZE - 1;
}
