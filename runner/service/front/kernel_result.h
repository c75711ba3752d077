/* Converts the outcome of one call to an interpreter into the protocol's kernel result. */
#pragma once

#include "service/front/capture.h"
#include "service/front/language.h"
#include "service/guest/guest.h"

enum call_status {
    CALL_REPLIED,
    CALL_TIMED_OUT,
    CALL_ABORTED,
    CALL_INTERPRETER_EXITED,
    CALL_MALFORMED_REPLY,
};

struct call_outcome {
    enum language language;
    enum call_kind kind;
    uint32_t timeout_ms;
    int64_t duration_ms;
    enum call_status status;
    struct capture streams[STREAM_COUNT];

    /* With CALL_REPLIED: what the driver sent, not yet validated. A NUL follows reply. */
    char reply_kind, *reply;
    size_t reply_size;

    const struct stockade_result *sandbox_result; /* nullptr unless the interpreter has exited */
    const char *start_error;                      /* nullptr unless it could not be started */
};

/* Returns the result without its "value" member. *raw_value becomes that member as valid JSON text,
 * which may point into outcome, or nullptr. */
[[nodiscard]] json_t *build_kernel_result(const struct call_outcome *outcome,
                                          const char **raw_value);
