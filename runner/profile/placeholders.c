#include "profile/placeholders.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

#include "common/arithmetic.h"

static constexpr uint64_t MAX_STACK_BYTES = 1 << 30; /* the JVM rejects a larger -Xss */

static uint64_t clamp_to_host_memory(uint64_t memory_bytes)
{
    struct sysinfo host;

    if (sysinfo(&host) < 0)
        return memory_bytes;
    return min_u64(memory_bytes, (uint64_t)host.totalram * host.mem_unit);
}

/* Evaluates the "NAME}" or "NAME-N}" that follows a "${". Returns the text after the closing brace,
 * or nullptr if the placeholder is invalid. */
static const char *evaluate_limit(const char *text, const struct stockade_limits *limits,
                                  uint64_t *value)
{
    static constexpr char MEMORY_NAME[] = "memory_mib";
    static constexpr char STACK_NAME[] = "stack_kib";

    if (strncmp(text, MEMORY_NAME, strlen(MEMORY_NAME)) == 0) {
        *value = clamp_to_host_memory(limits->memory_bytes) >> 20;
        text += strlen(MEMORY_NAME);
    } else if (strncmp(text, STACK_NAME, strlen(STACK_NAME)) == 0) {
        *value = min_u64(limits->stack_bytes, MAX_STACK_BYTES) >> 10;
        text += strlen(STACK_NAME);
    } else {
        return nullptr;
    }

    size_t digit_count = *text == '-' ? strspn(text + 1, "0123456789") : 0;
    if (digit_count) {
        *value -= min_u64(strtoull(text + 1, nullptr, 10), *value / 2);
        text += 1 + digit_count;
    }
    return *text == '}' ? text + 1 : nullptr;
}

bool expand_placeholders(const char *text, const struct stockade_limits *limits,
                         const char *toolchain_path, char *output, size_t output_size)
{
    static constexpr char PATH_PLACEHOLDER[] = "${toolchain_path}";

    for (;;) {
        const char *placeholder = strstr(text, "${");
        const char *remainder = nullptr;
        const char *replacement = toolchain_path;
        char digits[24];

        if (!placeholder)
            return (size_t)snprintf(output, output_size, "%s", text) < output_size;
        if (strncmp(placeholder, PATH_PLACEHOLDER, strlen(PATH_PLACEHOLDER)) == 0) {
            remainder = placeholder + strlen(PATH_PLACEHOLDER);
        } else {
            uint64_t value = 0;
            remainder = evaluate_limit(placeholder + strlen("${"), limits, &value);
            (void)snprintf(digits, sizeof digits, "%" PRIu64, value);
            replacement = digits;
        }

        size_t length = (size_t)snprintf(output, output_size, "%.*s%s", (int)(placeholder - text),
                                         text, replacement);
        if (!remainder || length >= output_size)
            return false;
        output += length;
        output_size -= length;
        text = remainder;
    }
}
