#include "cli/format.h"

#include <string.h>

#include "common/macros.h"

void append_text(struct text_buffer *buffer, const char *text)
{
    size_t length = strnlen(text, sizeof buffer->bytes - buffer->length);

    memcpy(buffer->bytes + buffer->length, text, length);
    buffer->length += length;
}

static void append_number(struct text_buffer *buffer, const char *prefix, uint64_t number)
{
    char digits[sizeof "18446744073709551615"] = "";
    char *first_digit = &digits[sizeof digits - 1];

    do
        *--first_digit = (char)('0' + number % 10);
    while (number /= 10);
    append_text(buffer, prefix);
    append_text(buffer, first_digit);
}

json_t *create_json_string(const char *text)
{
    json_t *value = json_string(text);

    if (value)
        return value;
    char ascii[sizeof(struct stockade_error)];
    size_t length = strnlen(text, sizeof ascii);
    for (size_t i = 0; i < length; i++)
        ascii[i] = (char)((unsigned char)text[i] < 0x80 ? text[i] : '?');
    return json_stringn(ascii, length);
}

void append_json_string(struct text_buffer *buffer, const char *text)
{
    json_auto_t *value = create_json_string(text);
    size_t free_size = sizeof buffer->bytes - buffer->length;
    size_t length = json_dumpb(value, buffer->bytes + buffer->length, free_size, JSON_ENCODE_ANY);

    if (length == 0 || length > free_size)
        append_text(buffer, "\"out of memory\"");
    else
        buffer->length += length;
}

/* Appends the name of each bit in mask, enclosed in quote and separated by commas. */
static void append_flag_names(struct text_buffer *buffer, unsigned mask,
                              const char *(*get_name)(unsigned bit), const char *quote)
{
    for (unsigned bit = 1; mask; bit <<= 1) {
        if (!(mask & bit))
            continue;
        mask &= ~bit;
        append_text(buffer, quote);
        append_text(buffer, get_name(bit));
        append_text(buffer, quote);
        if (mask)
            append_text(buffer, ",");
    }
}

static void append_violation(struct text_buffer *buffer, const struct stockade_violation *violation)
{
    append_text(buffer, "{\"syscall\":");
    append_json_string(buffer, violation->syscall);
    append_text(buffer, ",\"arch\":");
    append_json_string(buffer, violation->arch);
    for (size_t i = 0; i < ARRAY_SIZE(violation->args); i++)
        append_number(buffer, i ? "," : ",\"args\":[", violation->args[i]);
    append_text(buffer, "]}");
}

void append_result_members(struct text_buffer *buffer, const struct stockade_result *result)
{
    append_text(buffer, "\"schema\":1,\"verdict\":\"");
    append_text(buffer, stockade_verdict_name(result->verdict));
    if (result->exit_code >= 0)
        append_number(buffer, "\",\"exit_code\":", (uint64_t)result->exit_code);
    else
        append_text(buffer, "\",\"exit_code\":null");
    if (result->signal > 0)
        append_number(buffer, ",\"signal\":", (uint64_t)result->signal);
    else
        append_text(buffer, ",\"signal\":null");
    append_number(buffer, ",\"cpu_time_us\":", result->cpu_time_us);
    append_number(buffer, ",\"wall_time_us\":", result->wall_time_us);
    append_number(buffer, ",\"wait_time_us\":", result->wait_time_us);
    append_number(buffer, ",\"memory_bytes\":", result->memory_bytes);
    append_text(buffer, ",\"violation\":");
    if (result->verdict == STOCKADE_FORBIDDEN_SYSCALL)
        append_violation(buffer, &result->violation);
    else
        append_text(buffer, "null");
    append_text(buffer, ",\"layers\":[");
    append_flag_names(buffer, result->layers, stockade_layer_name, "\"");
    append_text(buffer, "],\"limits_hit\":[");
    append_flag_names(buffer, result->limits_hit, stockade_limit_name, "\"");
    append_text(buffer, result->broken_pipe ? "],\"broken_pipe\":true" : "],\"broken_pipe\":false");
    append_text(buffer, result->shared_uid ? ",\"shared_uid\":true" : ",\"shared_uid\":false");
    append_text(buffer, ",\"error\":");
    if (result->verdict == STOCKADE_SANDBOX_ERROR)
        append_json_string(buffer, result->error.message);
    else
        append_text(buffer, "null");
}

static void append_milliseconds(struct text_buffer *buffer, const char *prefix,
                                uint64_t duration_us)
{
    append_number(buffer, prefix, duration_us / 1000);
    append_number(buffer, ".", duration_us % 1000 / 100);
    append_text(buffer, " ms, ");
}

void append_result_summary(struct text_buffer *buffer, const struct stockade_result *result)
{
    append_text(buffer, stockade_verdict_name(result->verdict));
    append_text(buffer, " (");
    if (result->verdict == STOCKADE_FORBIDDEN_SYSCALL) {
        append_text(buffer, result->violation.syscall);
        append_text(buffer, ", ");
    } else if (result->signal > 0) {
        const char *signal_name = sigabbrev_np(result->signal);

        append_number(buffer, "signal ", (uint64_t)result->signal);
        if (signal_name) {
            append_text(buffer, " SIG");
            append_text(buffer, signal_name);
        }
        append_text(buffer, ", ");
    } else if (result->exit_code >= 0) {
        append_number(buffer, "exit ", (uint64_t)result->exit_code);
        append_text(buffer, ", ");
    }
    append_milliseconds(buffer, "cpu ", result->cpu_time_us);
    append_milliseconds(buffer, "wall ", result->wall_time_us);
    append_number(buffer, "memory ", result->memory_bytes / 1024);
    append_text(buffer, result->limits_hit ? " KiB, reached " : " KiB");
    append_flag_names(buffer, result->limits_hit, stockade_limit_name, "");
    append_text(buffer, ")");
}
