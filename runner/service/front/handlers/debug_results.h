/* Converts gdb's responses into the response bodies of the /kernel/debug routes. */
#pragma once

#include "service/front/gdb.h"

/* Returns {"ok": false, "error": message}, which these routes send with status 200. */
[[nodiscard]] json_t *build_debug_error(const char *message);

/* response->failure is nullptr. */
typedef json_t *debug_result_builder(const struct gdb_state *state,
                                     const struct gdb_response *response);

/* Each builder expects the results of these commands, in this order:
 *   stop       one command that resumes the program
 *   stack      -stack-list-frames
 *   variables  -stack-list-variables with --all-values, and with --simple-values
 *   snapshot   the two of variables, and -stack-list-frames
 *   evaluate   -data-evaluate-expression
 */
debug_result_builder build_stop_result, build_stack_result, build_variables_result,
    build_snapshot_result, build_evaluate_result;
