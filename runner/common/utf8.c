#include "common/utf8.h"

struct utf8_character utf8_decode(const void *data, size_t size)
{
    const unsigned char *bytes = data;
    unsigned char lead = bytes[0];

    if (lead < 0x80)
        return (struct utf8_character){UTF8_VALID, lead, 1};
    if (lead < 0xc2 || lead > 0xf4)
        return (struct utf8_character){UTF8_INVALID, 0, 1};

    size_t length = 2U + (lead >= 0xe0) + (lead >= 0xf0);
    uint32_t code_point = lead & (0x7fU >> length);
    /* The second byte's range excludes overlong forms, surrogates and values above U+10FFFF. */
    unsigned char minimum = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned char maximum = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;

    for (size_t i = 1; i < length; i++) {
        if (i == size)
            return (struct utf8_character){UTF8_INCOMPLETE, 0, i};
        if (bytes[i] < minimum || bytes[i] > maximum)
            return (struct utf8_character){UTF8_INVALID, 0, i};
        code_point = code_point << 6 | (bytes[i] & 0x3fU);
        minimum = 0x80;
        maximum = 0xbf;
    }
    return (struct utf8_character){UTF8_VALID, code_point, length};
}
