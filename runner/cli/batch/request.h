/* Conversion of one line of batch input into a job. */
#pragma once

#include <jansson.h>

#include "cli/format.h"
#include "cli/job.h"

/* Returns a new reference, or nullptr if line is not a JSON object. */
[[nodiscard]] json_t *request_decode(const char *line, size_t length, struct stockade_error *error);

/* Appends the id of request as JSON, or null if request is nullptr or has no id. If the id is too
 * long, appends null and fails. */
[[nodiscard]] bool request_append_id(const json_t *request, struct text_buffer *buffer,
                                     struct stockade_error *error);

/* Stores argv and the options of request in job. job points to strings that request owns. */
[[nodiscard]] bool request_apply_to_job(json_t *request, struct job *job,
                                        struct stockade_error *error);
