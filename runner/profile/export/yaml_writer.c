#include "profile/export/yaml_writer.h"

#include <stdlib.h>
#include <yaml.h>

static constexpr int LINE_WIDTH = 90;
/* Collections from this depth on, such as the values in a rule, use the one-line flow style. */
static constexpr int MIN_FLOW_STYLE_DEPTH = 3;

/* The add_ functions return the id of the new node in document, or 0 on failure. */

static int add_scalar(yaml_document_t *document, const char *text)
{
    return yaml_document_add_scalar(document, nullptr, (const yaml_char_t *)text, -1,
                                    *text ? YAML_ANY_SCALAR_STYLE
                                          : YAML_DOUBLE_QUOTED_SCALAR_STYLE);
}

static int add_value(yaml_document_t *document, json_t *value, int depth);

static int add_mapping(yaml_document_t *document, json_t *object, int depth)
{
    int mapping_id = yaml_document_add_mapping(
        document, nullptr,
        depth >= MIN_FLOW_STYLE_DEPTH ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE);

    for (void *iterator = json_object_iter(object); mapping_id && iterator;
         iterator = json_object_iter_next(object, iterator)) {
        int key_id = add_scalar(document, json_object_iter_key(iterator));
        int value_id = add_value(document, json_object_iter_value(iterator), depth + 1);

        if (!key_id || !value_id ||
            !yaml_document_append_mapping_pair(document, mapping_id, key_id, value_id))
            return 0;
    }
    return mapping_id;
}

static int add_sequence(yaml_document_t *document, json_t *array, int depth)
{
    int sequence_id = yaml_document_add_sequence(
        document, nullptr,
        depth >= MIN_FLOW_STYLE_DEPTH ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);

    for (size_t i = 0; sequence_id && i < json_array_size(array); i++) {
        int item_id = add_value(document, json_array_get(array, i), depth + 1);

        if (!item_id || !yaml_document_append_sequence_item(document, sequence_id, item_id))
            return 0;
    }
    return sequence_id;
}

static int add_value(yaml_document_t *document, json_t *value, int depth)
{
    if (json_is_object(value))
        return add_mapping(document, value, depth);
    if (json_is_array(value))
        return add_sequence(document, value, depth);
    if (json_is_string(value))
        return add_scalar(document, json_string_value(value));

    char *text = json_dumps(value, JSON_ENCODE_ANY);
    int scalar_id = text ? add_scalar(document, text) : 0;
    free(text);
    return scalar_id;
}

bool write_yaml(FILE *output, json_t *tree)
{
    yaml_document_t document;
    yaml_emitter_t emitter;

    if (!yaml_document_initialize(&document, nullptr, nullptr, nullptr, 1, 1))
        return false;
    if (!add_value(&document, tree, 0) || !yaml_emitter_initialize(&emitter)) {
        yaml_document_delete(&document);
        return false;
    }
    yaml_emitter_set_output_file(&emitter, output);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, LINE_WIDTH);
    bool ok = yaml_emitter_dump(&emitter, &document) && yaml_emitter_flush(&emitter);
    yaml_emitter_delete(&emitter);
    return ok;
}
