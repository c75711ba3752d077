/* stockade-library-driver: runs the audit's requests through libstockade, as a long-lived judge
 * would: in two threads, each with a runner that has prepare_ahead set.
 *
 * A request on standard input is a list of "name=value" fields, each ending in NUL, and then an
 * empty field. The names are id, arg, and the long options with _ for -. Each response is one line
 * of JSON. */
#include "stockade.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static constexpr size_t MAX_FIELDS = 256;
static constexpr size_t MAX_PROFILES = 8;

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof *(array))

/* One request. Every string points into `fields`. */
struct job {
    char *fields[MAX_FIELDS];
    size_t field_count;
    const char *id;
    const char *argv[MAX_FIELDS + 1];
    size_t argc;
    const char *env[MAX_FIELDS + 1];
    size_t env_count;
    struct stockade_path paths[MAX_FIELDS];
    struct stockade_request request;
};

/* Profiles stay open, because a prepared sandbox is used only for the same profile object. */
struct profile_cache {
    char *names[MAX_PROFILES];
    stockade_profile *profiles[MAX_PROFILES];
    size_t count;
};

/* Sets `error` to say that `field` is unsupported, and returns false. */
static bool reject_field(struct stockade_error *error, const char *field)
{
    (void)snprintf(error->message, sizeof error->message, "the driver cannot use %s", field);
    return false;
}

/* Reads one request from standard input. Returns false if the input ends before it does, or if it
 * has more than MAX_FIELDS fields. */
[[nodiscard]] static bool read_job(struct job *job)
{
    bool complete = false;
    flockfile(stdin);
    while (job->field_count < MAX_FIELDS && !complete) {
        char **field = &job->fields[job->field_count++];
        size_t size = 0;
        if (getdelim(field, &size, '\0', stdin) < 0)
            break;
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the caller frees each field */
        complete = !**field;
    }
    funlockfile(stdin);
    return complete;
}

/* Returns the profile `name` from `cache`, opening it if necessary, or nullptr with `error` set. */
[[nodiscard]] static const stockade_profile *
get_profile(struct profile_cache *cache, const char *name, struct stockade_error *error)
{
    for (size_t i = 0; i < cache->count; i++)
        if (strcmp(cache->names[i], name) == 0)
            return cache->profiles[i];
    char *name_copy = cache->count < MAX_PROFILES ? strdup(name) : nullptr;
    reject_field(error, name);
    stockade_profile *profile = name_copy ? stockade_profile_open(name, error) : nullptr;
    if (!profile) {
        free(name_copy);
        return nullptr;
    }
    cache->names[cache->count] = name_copy;
    return cache->profiles[cache->count++] = profile;
}

[[nodiscard]] static bool set_limit(struct stockade_limits *limits, const char *name,
                                    const char *value, struct stockade_error *error)
{
    const struct {
        const char *name;
        bool (*parse)(const char *, uint64_t *, struct stockade_error *);
        uint64_t *destination;
    } limit_fields[] = {
        {"cpu_time", stockade_parse_duration, &limits->cpu_time_us},
        {"wall_time", stockade_parse_duration, &limits->wall_time_us},
        {"memory", stockade_parse_size, &limits->memory_bytes},
        {"stack", stockade_parse_size, &limits->stack_bytes},
        {"output", stockade_parse_size, &limits->output_bytes},
        {"processes", stockade_parse_count, &limits->processes},
        {"scratch", stockade_parse_size, &limits->scratch_bytes},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(limit_fields); i++)
        if (strcmp(name, limit_fields[i].name) == 0)
            return limit_fields[i].parse(value, limit_fields[i].destination, error);
    return reject_field(error, name);
}

[[nodiscard]] static bool disable_layer(unsigned *without, const char *name,
                                        struct stockade_error *error)
{
    for (unsigned layer = 1; layer & STOCKADE_ALL_LAYERS; layer <<= 1)
        if (strcmp(name, stockade_layer_name(layer)) == 0) {
            *without |= layer;
            return true;
        }
    return reject_field(error, name);
}

[[nodiscard]] static bool apply_field(struct job *job, struct profile_cache *cache, char *name,
                                      struct stockade_error *error)
{
    static const char *const STREAM_NAMES[] = {"stdin", "stdout", "stderr"};
    struct stockade_request *request = &job->request;
    char *value = strchr(name, '=');
    if (!value)
        return reject_field(error, name);
    *value++ = '\0';

    for (size_t i = 0; i < ARRAY_LENGTH(STREAM_NAMES); i++)
        if (strcmp(name, STREAM_NAMES[i]) == 0) {
            request->streams[i].path = value;
            return true;
        }
    if (strcmp(name, "id") == 0) {
        job->id = value;
    } else if (strcmp(name, "arg") == 0) {
        job->argv[job->argc++] = value;
    } else if (strcmp(name, "env") == 0) {
        job->env[job->env_count++] = value;
    } else if (strcmp(name, "ro") == 0 || strcmp(name, "rw") == 0) {
        job->paths[request->path_count++] =
            (struct stockade_path){.path = value, .writable = name[1] == 'w'};
    } else if (strcmp(name, "profile") == 0) {
        request->profile = get_profile(cache, value, error);
        return request->profile != nullptr;
    } else if (strcmp(name, "without") == 0) {
        return disable_layer(&request->without, value, error);
    } else {
        return set_limit(&request->limits, name, value, error);
    }
    return true;
}

/* Prints the JSON member `key`: an array with the name of each bit that is set in `bits`. */
static void print_bit_names(const char *key, unsigned bits, const char *(*get_name)(unsigned))
{
    const char *separator = "";
    printf(",\"%s\":[", key);
    for (unsigned bit = 1; bit <= bits; bit <<= 1)
        if (bits & bit) {
            printf("%s\"%s\"", separator, get_name(bit));
            separator = ",";
        }
    printf("]");
}

[[nodiscard]] static bool print_result(const char *id, struct stockade_result *result)
{
    for (char *c = result->error.message; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            *c = '?';
    flockfile(stdout);
    printf("{\"id\":%s,\"verdict\":\"%s\",\"error\":\"%s\",\"cpu_time_us\":%" PRIu64
           ",\"wall_time_us\":%" PRIu64 ",\"memory_bytes\":%" PRIu64,
           id, stockade_verdict_name(result->verdict), result->error.message, result->cpu_time_us,
           result->wall_time_us, result->memory_bytes);
    if (result->exit_code >= 0)
        printf(",\"exit_code\":%d", result->exit_code);
    if (result->signal)
        printf(",\"signal\":%d", result->signal);
    if (result->verdict == STOCKADE_FORBIDDEN_SYSCALL)
        printf(",\"violation\":{\"syscall\":\"%s\"}", result->violation.syscall);
    print_bit_names("layers", result->layers, stockade_layer_name);
    print_bit_names("limits_hit", result->limits_hit, stockade_limit_name);
    printf("}\n");
    bool written = fflush(stdout) == 0 && !ferror(stdout);
    funlockfile(stdout);
    return written;
}

[[nodiscard]] static bool run_job(stockade_runner *runner, struct profile_cache *cache,
                                  struct job *job)
{
    struct stockade_result result = {.verdict = STOCKADE_SANDBOX_ERROR, .exit_code = -1};
    bool valid = true;
    stockade_request_init(&job->request);
    job->request.argv = job->argv;
    job->request.env = job->env;
    job->request.paths = job->paths;
    for (size_t i = 0; valid && i + 1 < job->field_count; i++)
        valid = apply_field(job, cache, job->fields[i], &result.error);
    if (valid)
        stockade_run(runner, &job->request, &result);
    return print_result(job->id, &result);
}

static void *serve_requests(void *unused)
{
    struct profile_cache cache = {};
    stockade_runner *runner =
        stockade_runner_new(&(struct stockade_options){.prepare_ahead = true});
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the body frees each field */
    for (bool keep_running = runner != nullptr; keep_running;) {
        struct job job = {.id = "null"};
        keep_running = read_job(&job) && run_job(runner, &cache, &job);
        for (size_t i = 0; i < job.field_count; i++)
            free(job.fields[i]);
    }
    stockade_runner_free(runner);
    for (size_t i = 0; i < cache.count; i++) {
        stockade_profile_close(cache.profiles[i]);
        free(cache.names[i]);
    }
    return unused;
}

int main(void)
{
    pthread_t second_thread;
    if (pthread_create(&second_thread, nullptr, serve_requests, nullptr) != 0)
        return 2;
    serve_requests(nullptr);
    return pthread_join(second_thread, nullptr) == 0 ? 0 : 2;
}
