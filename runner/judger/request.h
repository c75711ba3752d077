/* Translation of the judger's options into a stockade_request. */
#pragma once

#include "judger/config.h"
#include "judger/result.h"

/* Completes job->request from config. Sets error unless the result is JUDGER_NO_ERROR. */
[[nodiscard]] enum judger_error build_request(const struct judger_config *config, struct job *job,
                                              struct stockade_error *error);
