#include "service/front/handlers/debug_results.h"

#include <stdlib.h>
#include <string.h>

#include "service/parse/json.h"
#include "service/parse/text.h"

static constexpr size_t MAX_ERROR_LENGTH = 2000;

json_t *build_debug_error(const char *message)
{
    return json_pack("{sb so}", "ok", false, "error",
                     bytes_to_json(message, strlen(message), MAX_ERROR_LENGTH));
}

/* Returns nullptr if frame is not an object. */
static json_t *build_frame_json(const json_t *frame)
{
    const char *level = json_get_string_member(frame, "level");
    const char *line = json_get_string_member(frame, "line");
    const char *function = json_get_string_member(frame, "func");

    if (!json_is_object(frame))
        return nullptr;
    return json_pack("{sI ss ss* so*}", "id", level ? strtoll(level, nullptr, 10) : 0, "name",
                     function && strcmp(function, "??") ? function : "?", "file",
                     json_get_string_member(frame, "file"), "line",
                     line ? json_integer(strtoll(line, nullptr, 10)) : nullptr);
}

static json_t *build_frames_json(const json_t *result)
{
    const json_t *stack = json_object_get(result, "stack");
    json_t *frames = json_array();

    for (size_t i = 0; i < json_array_size(stack); i++)
        (void)json_array_append_new(frames, build_frame_json(json_array_get(stack, i)));
    return frames;
}

/* --all-values lists no types, and --simple-values lists no values of aggregates. */
static json_t *build_variables_json(const struct gdb_response *response)
{
    const json_t *with_values = json_object_get(response->results[0], "variables");
    const json_t *with_types = json_object_get(response->results[1], "variables");
    json_t *variables = json_array();

    for (size_t i = 0; i < json_array_size(with_values); i++) {
        const char *name = json_get_string_member(json_array_get(with_values, i), "name");
        const char *value = json_get_string_member(json_array_get(with_values, i), "value");
        const char *type = json_get_string_member(json_array_get(with_types, i), "type");
        json_array_append_new(variables, json_pack("{ss ss ss*}", "name", name ? name : "?",
                                                   "value", value ? value : "", "type", type));
    }
    return variables;
}

/* Before the program starts and after it exits, gdb's error means only that the list is empty. */
static bool has_listing_failed(const struct gdb_state *state, const struct gdb_response *response)
{
    return response->command_error && state->has_program_started && !state->has_program_exited;
}

json_t *build_stop_result(const struct gdb_state *state, const struct gdb_response *response)
{
    const json_t *stop = response->stop_record;

    if (!stop)
        return build_debug_error(response->command_error ? response->command_error
                                                         : "the program did not run");
    bool is_breakpoint = json_is_equal_to_string(json_object_get(stop, "reason"), "breakpoint-hit");
    const char *reason = state->has_program_exited ? "exited"
                         : is_breakpoint           ? "breakpoint-hit"
                                                   : "step";
    return json_pack("{ss so* ss* sO*}", "reason", reason, "frame",
                     build_frame_json(json_object_get(stop, "frame")), "breakpointId",
                     is_breakpoint ? json_get_string_member(stop, "bkptno") : nullptr, "output",
                     response->output);
}

json_t *build_stack_result(const struct gdb_state *state, const struct gdb_response *response)
{
    return has_listing_failed(state, response) ? build_debug_error(response->command_error)
                                               : build_frames_json(response->results[0]);
}

json_t *build_variables_result(const struct gdb_state *state, const struct gdb_response *response)
{
    return has_listing_failed(state, response) ? build_debug_error(response->command_error)
                                               : build_variables_json(response);
}

json_t *build_snapshot_result(const struct gdb_state *state, const struct gdb_response *response)
{
    if (has_listing_failed(state, response))
        return build_debug_error(response->command_error);
    return json_pack("{so so}", "frames", build_frames_json(response->results[2]), "variables",
                     build_variables_json(response));
}

/* The protocol specifies two quote characters as the value of an expression that gdb rejects. */
json_t *build_evaluate_result(const struct gdb_state *, const struct gdb_response *response)
{
    const char *value = json_get_string_member(response->results[0], "value");

    return json_pack("{ss}", "value", value ? value : "\"\"");
}
