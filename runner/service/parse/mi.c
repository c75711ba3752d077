#include "service/parse/mi.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "service/parse/text.h"
#include "service/shared/allocation.h"

static constexpr int MAX_DEPTH = 32;
static constexpr size_t MAX_VALUES = 200'000;
static constexpr int MAX_TOKEN_DIGITS = 18; /* cannot overflow uint64_t */

struct mi_parser {
    const char *cursor, *end;
    size_t value_count;
};

/* Returns -1 at the end of the line. */
static int peek_byte(const struct mi_parser *parser)
{
    return parser->cursor < parser->end ? (unsigned char)*parser->cursor : -1;
}

static bool consume_byte(struct mi_parser *parser, char expected)
{
    if (peek_byte(parser) != expected)
        return false;
    parser->cursor++;
    return true;
}

static bool parse_name(struct mi_parser *parser, char *name, size_t size)
{
    size_t length = 0;

    while (length + 1 < size &&
           (isalnum(peek_byte(parser)) || peek_byte(parser) == '-' || peek_byte(parser) == '_'))
        name[length++] = *parser->cursor++;
    name[length] = '\0';
    return length > 0;
}

/* Parses what follows a backslash. At least one byte must remain. */
static char parse_escape(struct mi_parser *parser)
{
    static const char letters[] = "abefnrtv", control_bytes[] = "\a\b\033\f\n\r\t\v";
    int octal_value = 0, digit_count = 0;

    for (; digit_count < 3 && peek_byte(parser) >= '0' && peek_byte(parser) <= '7'; digit_count++)
        octal_value = octal_value * 8 + *parser->cursor++ - '0';
    if (digit_count)
        return (char)octal_value;
    char byte = *parser->cursor++;
    const char *letter = memchr(letters, byte, sizeof letters - 1);
    return letter ? control_bytes[letter - letters] : byte;
}

static json_t *parse_string(struct mi_parser *parser)
{
    [[gnu::cleanup(text_free)]] struct text text = {.max_length = SIZE_MAX};

    if (!consume_byte(parser, '"'))
        return nullptr;
    while (peek_byte(parser) >= 0) {
        char byte = *parser->cursor++;
        if (byte == '"') {
            text_finish(&text);
            return text_to_json(&text);
        }
        if (byte == '\\' && peek_byte(parser) >= 0)
            byte = parse_escape(parser);
        text_append(&text, &byte, 1);
    }
    return nullptr;
}

static json_t *parse_value(struct mi_parser *parser, int depth);

/* Parses "name=value" or a bare value, and adds it to container, an object or an array. */
static bool parse_item(struct mi_parser *parser, json_t *container, int depth)
{
    char name[64];

    if (parse_name(parser, name, sizeof name) && !consume_byte(parser, '='))
        return false;
    json_t *value = parse_value(parser, depth);
    return value && (json_is_array(container) ? json_array_append_new(container, value)
                                              : json_object_set_new(container, name, value)) == 0;
}

static json_t *parse_value(struct mi_parser *parser, int depth)
{
    if (depth == MAX_DEPTH || ++parser->value_count > MAX_VALUES)
        return nullptr;
    char closing_bracket = consume_byte(parser, '{') ? '}' : consume_byte(parser, '[') ? ']' : '\0';
    if (!closing_bracket)
        return parse_string(parser);
    json_auto_t *container = closing_bracket == '}' ? json_object() : json_array();
    if (consume_byte(parser, closing_bracket))
        return json_incref(container);
    do {
        if (!parse_item(parser, container, depth + 1))
            return nullptr;
    } while (consume_byte(parser, ','));
    return consume_byte(parser, closing_bracket) ? json_incref(container) : nullptr;
}

bool mi_parse_record(const char *line, size_t size, struct mi_record *record)
{
    struct mi_parser parser = {.cursor = line, .end = line + size};
    json_auto_t *data = nullptr;

    *record = (struct mi_record){};
    for (int i = 0; i < MAX_TOKEN_DIGITS && isdigit(peek_byte(&parser)); i++)
        record->token = record->token * 10 + *parser.cursor++ - '0';
    if (peek_byte(&parser) <= 0)
        return false;
    record->type = *parser.cursor++;
    if (strchr("~@&", record->type)) {
        data = parse_string(&parser);
    } else if (strchr("^*+=", record->type) &&
               parse_name(&parser, record->class, sizeof record->class)) {
        data = json_object();
        while (consume_byte(&parser, ','))
            if (!parse_item(&parser, data, 0))
                return false;
    }
    if (!data || parser.cursor != parser.end)
        return false;
    record->data = json_incref(data);
    return true;
}

char *mi_quote_string(const char *text, size_t size)
{
    char *quoted = allocate_zeroed(2 * size + sizeof "\"\""), *end = quoted;

    *end++ = '"';
    for (size_t i = 0; i < size; i++) {
        if (iscntrl((unsigned char)text[i]) && text[i] != '\t') {
            free(quoted);
            return nullptr;
        }
        if (text[i] == '"' || text[i] == '\\' || text[i] == '\t')
            *end++ = '\\';
        *end++ = text[i] == '\t' ? 't' : text[i];
    }
    *end = '"';
    return quoted;
}
