#include "profile/discovery/wrapper.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/environment.h"

static constexpr char BLANKS[] = " \t\r";
static constexpr char NAME_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
/* The sentinel word to which "$@" expands. */
static constexpr char ALL_ARGUMENTS[] = "\x01";
static constexpr unsigned MAX_EXPANSION_DEPTH = 4;

struct script_parser {
    struct wrapper *wrapper;
    const char *script_path;
    const char *const *environment;
    const char *cursor;
    struct string_list variables; /* "NAME=VALUE"; the last entry for a name is current */
    struct string_list exported_names;
    unsigned expansion_depth;
    bool is_exact; /* the evaluation so far is identical to that of a shell */
};

struct word {
    char text[PATH_MAX];
    size_t length;
};

static void append_text(struct script_parser *parser, struct word *word, const char *text,
                        size_t length)
{
    if (word->length + length >= sizeof word->text) {
        parser->is_exact = false;
        return;
    }
    memcpy(word->text + word->length, text, length);
    word->text[word->length += length] = '\0';
}

/* Returns "" for an unset variable. name need not be terminated. */
static const char *get_variable(const struct script_parser *parser, const char *name, size_t length)
{
    const char *value =
        environment_find((const char *const *)parser->variables.items, name, length);

    if (length == 1 && (*name == '0' || *name == '@'))
        return *name == '0' ? parser->script_path : ALL_ARGUMENTS;
    if (strncmp(name, "BASH_SOURCE", strlen("BASH_SOURCE")) == 0)
        return parser->script_path;
    value = value ? value : environment_find(parser->environment, name, length);
    return value ? value : "";
}

static void append_dirname(struct script_parser *parser, struct word *word, const char *path)
{
    const char *slash = strrchr(path, '/');

    append_text(parser, word, path, slash ? (size_t)(slash - path) : 0);
}

static bool read_word(struct script_parser *parser, struct word *word, const char *terminators);

/* Expands a command substitution. dirname, realpath and readlink -f are evaluated. Any other
 * command is approximated by its last absolute path, which is correct for `cd DIRECTORY && pwd`. */
static void expand_command(struct script_parser *parser, struct word *word, char closing_delimiter)
{
    STRING_LIST_CLEANUP struct string_list words = {};
    const char terminators[] = {closing_delimiter, '&', ';', '\0'};
    struct word inner_word;
    const char *path = "";

    while (*parser->cursor && *parser->cursor != closing_delimiter) {
        if (read_word(parser, &inner_word, terminators))
            string_list_append(&words, inner_word.text, inner_word.length);
        else if (*parser->cursor && *parser->cursor != closing_delimiter)
            parser->cursor++;
    }
    parser->cursor += *parser->cursor == closing_delimiter;
    for (size_t i = 0; i < words.count; i++)
        path = words.items[i][0] == '/' ? words.items[i] : path;
    bool is_dirname = words.count > 0 && strcmp(words.items[0], "dirname") == 0;
    bool is_realpath = (words.count == 2 && strcmp(words.items[0], "realpath") == 0) ||
                       (words.count == 3 && strcmp(words.items[0], "readlink") == 0 &&
                        strcmp(words.items[1], "-f") == 0);
    if (is_realpath && realpath(path, inner_word.text))
        path = inner_word.text;
    parser->is_exact &= path == inner_word.text || (is_dirname && words.count == 2 && *path);
    if (is_dirname)
        append_dirname(parser, word, path);
    else
        append_text(parser, word, path, strlen(path));
}

/* Expands $NAME, ${NAME}, ${NAME:-DEFAULT}, and the suffix removal that yields a directory name. */
static void expand_variable(struct script_parser *parser, struct word *word, bool is_quoted)
{
    bool has_braces = *parser->cursor == '{';
    const char *name = parser->cursor + has_braces;
    bool is_special = *name && strchr("0123456789@*#?$!-", *name);
    size_t length = is_special ? 1 : strspn(name, NAME_CHARACTERS);
    const char *value = get_variable(parser, name, length);
    size_t start = word->length;
    struct word default_value = {};

    parser->is_exact &= length > 0 && (!is_special || *name == '0' || (*name == '@' && is_quoted));
    parser->cursor = name + length;
    if (has_braces && strncmp(parser->cursor, ":-", 2) == 0) {
        parser->cursor += 2;
        (void)read_word(parser, &default_value, "}");
        value = *value ? value : default_value.text;
    }
    if (has_braces && strncmp(parser->cursor, "%/*}", 4) == 0) {
        parser->cursor += 3;
        append_dirname(parser, word, value);
    } else {
        append_text(parser, word, value, strlen(value));
    }
    if (has_braces) {
        parser->is_exact &= *parser->cursor == '}';
        parser->cursor += strcspn(parser->cursor, "}\n");
        parser->cursor += *parser->cursor == '}';
    }
    /* A shell would apply field splitting or globbing to such a value, or remove an empty word. */
    bool is_in_assignment = memchr(word->text, '=', start) && *word->text != '-';
    if (!is_quoted && !is_in_assignment &&
        (word->length == 0 || strpbrk(word->text + start, " \t\n*?[")))
        parser->is_exact = false;
}

/* introducer is the dollar sign or backquote that has just been read. */
static void expand_substitution(struct script_parser *parser, struct word *word, char introducer,
                                bool is_quoted)
{
    if (++parser->expansion_depth > MAX_EXPANSION_DEPTH) {
        parser->is_exact = false;
    } else if (introducer == '`') {
        expand_command(parser, word, '`');
    } else if (*parser->cursor == '(') {
        parser->cursor++;
        expand_command(parser, word, ')');
    } else {
        expand_variable(parser, word, is_quoted);
    }
    parser->expansion_depth--;
}

static void skip_blanks(struct script_parser *parser)
{
    parser->cursor += strspn(parser->cursor, BLANKS);
    while (strncmp(parser->cursor, "\\\n", 2) == 0)
        parser->cursor += 2 + strspn(parser->cursor + 2, BLANKS);
    if (*parser->cursor == '#')
        parser->cursor += strcspn(parser->cursor, "\n");
}

static bool is_word_delimiter(char character, const char *terminators)
{
    return character == '\n' || strchr(BLANKS, character) || strchr(terminators, character);
}

/* Reads and expands the next word. Returns false at a newline, at one of terminators, or at the end
 * of the text. */
static bool read_word(struct script_parser *parser, struct word *word, const char *terminators)
{
    char quote = '\0';

    word->text[word->length = 0] = '\0';
    skip_blanks(parser);
    const char *start = parser->cursor;
    while (*parser->cursor && (quote || !is_word_delimiter(*parser->cursor, terminators))) {
        char character = *parser->cursor++;

        if (quote ? character == quote : character == '"' || character == '\'') {
            quote = quote ? '\0' : character;
        } else if (quote != '\'' && (character == '$' || character == '`')) {
            expand_substitution(parser, word, character, quote);
        } else {
            if (quote != '\'' && strchr(quote ? "\\" : "\\*?[~<>(){}!", character))
                parser->is_exact = false;
            append_text(parser, word, &character, 1);
        }
    }
    parser->is_exact &= !quote;
    return parser->cursor > start;
}

/* Records the absolute paths in word, which may be a colon-separated list or an assignment. */
static void record_paths(struct script_parser *parser, const char *word)
{
    STRING_LIST_CLEANUP struct string_list parts = {};
    const char *equals_sign = *word == '/' ? nullptr : strchr(word, '=');

    string_list_split(&parts, equals_sign ? equals_sign + 1 : word, ':');
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i][0] == '/')
            string_list_add(&parser->wrapper->paths, parts.items[i]);
}

static bool is_assignment(const char *word)
{
    size_t length = strspn(word, NAME_CHARACTERS);
    return length > 0 && word[length] == '=';
}

/* word is "NAME=VALUE", or "NAME" after export. An inherited variable remains exported. */
static void assign_variable(struct script_parser *parser, const char *word, bool is_exported)
{
    size_t length = strcspn(word, "=");

    if (word[length])
        string_list_append(&parser->variables, word, strlen(word));
    if (is_exported || environment_find(parser->environment, word, length))
        string_list_append(&parser->exported_names, word, length);
}

/* Whether words is a command like `set -euo pipefail`, which has no effect on a script that only
 * executes one program. */
static bool is_error_option_command(char *const *words)
{
    bool is_match = strcmp(*words, "set") == 0;

    while (is_match && *++words)
        is_match = strcmp(*words, "pipefail") == 0 ||
                   (**words == '-' && (*words)[1] && !(*words)[1 + strspn(*words + 1, "euo")]);
    return is_match;
}

/* words is one simple command, and ends with nullptr. */
static void evaluate_command(struct script_parser *parser, char *const *words)
{
    struct string_list *command = &parser->wrapper->command;
    bool is_export = strcmp(*words, "export") == 0;
    char *const *assignments = words + is_export;
    char *const *command_words = assignments;

    parser->is_exact &= command->count == 0; /* no command may follow the program */
    while (*command_words && (is_export || is_assignment(*command_words)))
        command_words++;
    for (; assignments < command_words; assignments++)
        assign_variable(parser, *assignments, is_export || *command_words);
    if (!*command_words || is_error_option_command(command_words))
        return;
    for (command_words += strcmp(*command_words, "exec") == 0; command_words[0] && command_words[1];
         command_words++) {
        parser->is_exact &= !strstr(*command_words, ALL_ARGUMENTS);
        string_list_append(command, *command_words, strlen(*command_words));
    }
    parser->is_exact &= *command_words && strcmp(*command_words, ALL_ARGUMENTS) == 0 &&
                        command->count > 0 && **command->items == '/';
}

static void read_command(struct script_parser *parser)
{
    STRING_LIST_CLEANUP struct string_list words = {};
    struct word word;

    while (read_word(parser, &word, ";&|")) {
        string_list_append(&words, word.text, word.length);
        record_paths(parser, word.text);
    }
    parser->is_exact &= !words.out_of_memory && *parser->cursor != '&' && *parser->cursor != '|';
    parser->cursor += *parser->cursor != '\0';
    if (words.count > 0)
        evaluate_command(parser, words.items);
}

/* Reads the "#!" line. Returns whether the interpreter is a shell. */
static bool read_shebang(struct script_parser *parser)
{
    struct word word;
    bool is_shell = false;

    parser->cursor += strlen("#!");
    while (read_word(parser, &word, "")) {
        const char *name = basename(word.text);

        record_paths(parser, word.text);
        is_shell |= !strcmp(name, "sh") || !strcmp(name, "bash") || !strcmp(name, "dash");
    }
    return is_shell;
}

void wrapper_parse(struct wrapper *wrapper, const char *script_path, const char *text,
                   const char *const *environment)
{
    struct script_parser parser = {
        .wrapper = wrapper,
        .script_path = script_path,
        .environment = environment,
        .cursor = text,
        .is_exact = true,
    };
    char entry[2 * PATH_MAX];

    *wrapper = (struct wrapper){};
    if (!read_shebang(&parser))
        return;
    while (*parser.cursor)
        read_command(&parser);
    for (size_t i = 0; i < parser.exported_names.count; i++) {
        const char *name = parser.exported_names.items[i];
        const char *value =
            environment_find((const char *const *)parser.variables.items, name, strlen(name));

        if (value && snprintf(entry, sizeof entry, "%s=%s", name, value) > 0)
            string_list_add(&wrapper->exports, entry);
    }
    wrapper->is_simple = parser.is_exact && wrapper->command.count > 0 &&
                         !wrapper->command.out_of_memory && !wrapper->exports.out_of_memory &&
                         !parser.variables.out_of_memory && !parser.exported_names.out_of_memory;
    string_list_free(&parser.variables);
    string_list_free(&parser.exported_names);
}

void wrapper_free(struct wrapper *wrapper)
{
    string_list_free(&wrapper->paths);
    string_list_free(&wrapper->command);
    string_list_free(&wrapper->exports);
}
