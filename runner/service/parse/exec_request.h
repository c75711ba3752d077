/* The body of POST /exec. */
#pragma once

#include <jansson.h>

#include "service/shared/http_error.h"

struct exec_request {
    char *strings; /* the contents of EXEC_FD_STRINGS: see shared/broker_protocol.h */
    size_t strings_size;
    uint32_t argument_count;
    size_t max_output_lengths[2]; /* stdout, stderr */
    bool is_streaming;
};

/* Parses every field except the timeout. The caller frees request->strings, even on failure. */
[[nodiscard]] bool exec_request_parse(json_t *body, struct exec_request *request,
                                      struct http_error *error);
