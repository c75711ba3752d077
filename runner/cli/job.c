#include "cli/job.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/error.h"

void job_init(struct job *job)
{
    *job = (struct job){.result_fd = -1, .log_level = -1, .worker_count = 1};
    stockade_request_init(&job->request);
}

void job_free(struct job *job)
{
    char **owned_strings = job->owned_strings.items;

    for (size_t i = 0; i < job->owned_strings.count; i++)
        free(owned_strings[i]);
    free(owned_strings);
    free(job->argv.items);
    free(job->env.items);
    free(job->paths.items);
    free(job->copy_in.items);
    free(job->copy_out.items);
}

bool job_init_from_defaults(struct job *job, const struct job *defaults,
                            struct stockade_error *error)
{
    job_init(job);
    job->request = defaults->request;
    job->profile_name = defaults->profile_name;
    job->log_level = defaults->log_level;
    return array_append_all(&job->env, &defaults->env, sizeof(char *), error) &&
           array_append_all(&job->paths, &defaults->paths, sizeof(struct stockade_path), error) &&
           array_append_all(&job->copy_in, &defaults->copy_in, sizeof(struct stockade_copy), error);
}

const char *job_format_string(struct job *job, struct stockade_error *error, const char *format,
                              ...)
{
    char *text = nullptr;
    va_list arguments;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        error_set(error, "out of memory");
        return nullptr;
    }
    if (array_append(&job->owned_strings, &text, sizeof text, error))
        return text;
    free(text);
    return nullptr;
}

struct stockade_request *job_get_request(struct job *job)
{
    struct stockade_request *request = &job->request;

    request->env = job->env.items;
    request->paths = job->paths.items;
    request->path_count = job->paths.count;
    request->copy_in = job->copy_in.items;
    request->copy_in_count = job->copy_in.count;
    request->copy_out = job->copy_out.items;
    request->copy_out_count = job->copy_out.count;
    return request;
}
