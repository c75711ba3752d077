#include "profile/yaml/document.h"

#include <stdio.h>
#include <string.h>
#include <yaml.h>

#include "common/error.h"

struct document_reader {
    struct arena *arena;
    const char *file_name;
    const char *text;
    yaml_parser_t parser;
    yaml_event_t event; /* the current event */
};

const char *document_read_file(struct arena *arena, const char *path, size_t *length)
{
    char *text = arena_allocate(arena, DOCUMENT_MAX_BYTES + 1);
    if (!text)
        return nullptr;

    FILE *file = fopen(path, "re");
    if (file)
        *length = fread(text, 1, DOCUMENT_MAX_BYTES + 1, file);
    bool ok = file && !ferror(file);
    if (!ok)
        error_set_errno(arena->error, "cannot read the %s %s", arena->document_type, path);
    else if (*length > DOCUMENT_MAX_BYTES)
        ok = error_set(arena->error, "%s: the %s exceeds the size limit of %zu KiB", path,
                       arena->document_type, DOCUMENT_MAX_BYTES / 1024);
    if (file)
        (void)fclose(file);
    return ok ? text : nullptr;
}

static size_t get_event_line(const struct document_reader *reader)
{
    return reader->event.start_mark.line + 1;
}

/* Reports cause at the line of the current event, and returns false. */
static bool reject_event(struct document_reader *reader, const char *cause)
{
    struct node location = {.file_name = reader->file_name, .line = get_event_line(reader)};

    return node_set_error(reader->arena, &location, "%s", cause);
}

static bool report_syntax_error(struct document_reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    struct node location = {.file_name = reader->file_name, .line = parser->problem_mark.line + 1};
    const char *cause = parser->problem ? parser->problem : "out of memory";

    /* For an encoding error, libyaml reports a byte offset and no line. */
    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < parser->problem_offset; i++)
            location.line += reader->text[i] == '\n';
        return node_set_error(reader->arena, &location, "%s; save the file as UTF-8 text", cause);
    }
    if (!parser->context)
        return node_set_error(reader->arena, &location, "invalid YAML: %s", cause);
    bool is_at_tab = parser->buffer.pointer && *parser->buffer.pointer == '\t';
    return node_set_error(reader->arena, &location, "invalid YAML: %s (%s, from line %zu)%s", cause,
                          parser->context, parser->context_mark.line + 1,
                          is_at_tab ? "; indent with spaces, not tabs" : "");
}

static bool read_event(struct document_reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || report_syntax_error(reader);
}

static bool read_events(struct document_reader *reader, unsigned count)
{
    while (count--)
        if (!read_event(reader))
            return false;
    return true;
}

static bool copy_scalar(struct document_reader *reader, const char **text)
{
    const char *value = (const char *)reader->event.data.scalar.value;

    if (strlen(value) != reader->event.data.scalar.length)
        return reject_event(reader, "a string must not contain a NUL character");
    *text = arena_format(reader->arena, "%s", value);
    return *text != nullptr;
}

static bool read_node(struct document_reader *reader, struct node *node, size_t depth);

static bool read_children(struct document_reader *reader, struct node *parent, size_t depth)
{
    struct node location = {.file_name = reader->file_name, .line = get_event_line(reader)};
    struct node **tail = &parent->first_child;

    if (depth > DOCUMENT_MAX_DEPTH)
        return node_set_error(reader->arena, &location,
                              "lists and mappings are nested more than %zu levels deep",
                              DOCUMENT_MAX_DEPTH);
    for (size_t count = 0; read_event(reader); count++) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT ||
            reader->event.type == YAML_MAPPING_END_EVENT)
            return true;
        if (count == DOCUMENT_MAX_ITEMS)
            return node_set_error(reader->arena, parent,
                                  "more than %zu entries in one list or mapping",
                                  DOCUMENT_MAX_ITEMS);

        struct node *child = arena_allocate(reader->arena, sizeof *child);
        if (!child)
            return false;
        child->line = get_event_line(reader);
        if (parent->kind == NODE_MAPPING) {
            if (reader->event.type != YAML_SCALAR_EVENT)
                return reject_event(reader, "a mapping key must be a string");
            if (!copy_scalar(reader, &child->key) || !read_event(reader))
                return false;
        }
        if (!read_node(reader, child, depth + 1))
            return false;
        *tail = child;
        tail = &child->next_sibling;
    }
    return false;
}

/* Reads the value that starts at the current event. */
static bool read_node(struct document_reader *reader, struct node *node, size_t depth)
{
    node->file_name = reader->file_name;
    node->text = "";
    switch (reader->event.type) {
    case YAML_SCALAR_EVENT:
        return copy_scalar(reader, &node->text);
    case YAML_SEQUENCE_START_EVENT:
        node->kind = NODE_LIST;
        return read_children(reader, node, depth);
    case YAML_MAPPING_START_EVENT:
        node->kind = NODE_MAPPING;
        return read_children(reader, node, depth);
    default:
        return reject_event(reader, "aliases are not supported; share rules with \"extends\"");
    }
}

/* The expected events: stream start, document start, the root node, document end, stream end. */
static bool read_stream(struct document_reader *reader, struct node *root)
{
    if (!read_events(reader, 2))
        return false;
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return reject_event(reader, "the file is empty; start it with \"version: 1\"");
    if (!read_event(reader))
        return false;
    root->line = get_event_line(reader);
    if (!read_node(reader, root, 1) || !read_events(reader, 2))
        return false;
    return reader->event.type == YAML_STREAM_END_EVENT ||
           reject_event(reader, "a second YAML document starts here; a file must contain only one");
}

const struct node *document_parse(struct arena *arena, const char *file_name, const char *text,
                                  size_t length)
{
    struct document_reader reader = {.arena = arena, .file_name = file_name, .text = text};
    struct node *root = arena_allocate(arena, sizeof *root);

    if (!root || !yaml_parser_initialize(&reader.parser)) {
        error_set(arena->error, "out of memory");
        return nullptr;
    }
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, length);
    bool ok = read_stream(&reader, root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return ok ? root : nullptr;
}
