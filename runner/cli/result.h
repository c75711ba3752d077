/* Conversions between errors, results and exit statuses. */
#pragma once

#include "stockade.h"

enum {
    EXIT_OK = 0,
    EXIT_NOT_OK = 1, /* any verdict other than ok and sandbox-error, or a failed check of doctor */
    EXIT_ERROR = 2,  /* a usage error or a sandbox error */
};

static inline int get_exit_status(enum stockade_verdict verdict)
{
    if (verdict == STOCKADE_OK)
        return EXIT_OK;
    return verdict == STOCKADE_SANDBOX_ERROR ? EXIT_ERROR : EXIT_NOT_OK;
}

/* Whether verdict describes the program's behavior: it is neither cancelled nor sandbox-error. */
static inline bool is_program_verdict(enum stockade_verdict verdict)
{
    return verdict != STOCKADE_CANCELLED && verdict != STOCKADE_SANDBOX_ERROR;
}

/* Sets result to the sandbox-error of a run that never started. */
static inline void set_error_result(struct stockade_result *result,
                                    const struct stockade_error *error)
{
    *result = (struct stockade_result){
        .verdict = STOCKADE_SANDBOX_ERROR,
        .exit_code = -1,
        .error = *error,
    };
}
