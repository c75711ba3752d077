#include "cli/doctor/doctor.h"

#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command_line.h"
#include "cli/diagnostics.h"
#include "cli/doctor/host.h"
#include "cli/doctor/toolchains.h"
#include "cli/format.h"
#include "cli/result.h"
#include "common/error.h"

static const char USAGE[] =
    "Usage: stockade doctor [--layers] [--json]\n"
    "Test each layer on this host, then compile and run a program with each toolchain on PATH.\n"
    "Print a remedy for each failure. Exit status: 0 if every test passes, else 1.\n";

/* Long enough that a slow or loaded host is not reported as lacking a layer. */
static constexpr uint64_t PROBE_TIMEOUT_US = 60'000'000;

/* The library appends advice to run doctor, which is useless in doctor's own output. */
static void remove_doctor_advice(struct stockade_error *error)
{
    char *advice = strstr(error->message, "; run \"stockade doctor\" for");

    if (advice)
        *advice = '\0';
}

/* Runs "stockade --version" with only the given layers. This executable is the probe because it
 * exists on every host and needs no shared library. */
static bool probe_layers(unsigned layers, struct stockade_error *error)
{
    char executable_path[PATH_MAX];
    struct stockade_request request;
    struct stockade_result result;

    if (!realpath("/proc/self/exe", executable_path)) {
        error_set_errno(error, "cannot read /proc/self/exe");
        return error_append_remedy(error, "mount /proc");
    }
    stockade_runner *runner = stockade_runner_new(nullptr);
    if (!runner)
        return error_set(error, "out of memory");
    stockade_request_init(&request);
    request.argv = (const char *[]){executable_path, "--version", nullptr};
    request.limits.cpu_time_us = request.limits.wall_time_us = PROBE_TIMEOUT_US;
    request.without = STOCKADE_ALL_LAYERS & ~layers;
    stockade_run(runner, &request, &result);
    stockade_runner_free(runner);

    if (result.verdict == STOCKADE_SANDBOX_ERROR) {
        *error = result.error;
        remove_doctor_advice(error);
        return false;
    }
    if (result.verdict != STOCKADE_OK)
        return error_set(error, "%s ended with the verdict %s", executable_path,
                         stockade_verdict_name(result.verdict));
    return (result.layers & layers) == layers ||
           error_set(error, "the run succeeded, but the layer was not active");
}

/* Returns one entry of the report. error is nullptr if the check passed; remedy may be nullptr. */
static json_t *create_check_result(const char *name, const struct stockade_error *error,
                                   const char *remedy)
{
    return json_pack("{ss sb so ss?}", "name", name, "supported", !error, "error",
                     error ? create_json_string(error->message) : json_null(), "remedy",
                     error ? remedy : nullptr);
}

/* can_run is false if a run fails even with no layer. */
static json_t *check_layer(unsigned layer, const struct host_info *host, bool can_run)
{
    struct stockade_error error;
    struct stockade_error ignored_error;
    bool is_supported = probe_layers(layer, &error);

    /* Without root, the namespace layers work only inside a user namespace. */
    if (!is_supported && !host->is_root && layer != STOCKADE_LAYER_USER)
        is_supported = probe_layers(layer | STOCKADE_LAYER_USER, &ignored_error);
    return create_check_result(stockade_layer_name(layer), is_supported ? nullptr : &error,
                               can_run ? get_layer_remedy(host, layer)
                                       : "fix this error first: a run with no layer fails too");
}

/* Returns nullptr if allocation fails. */
static json_t *check_layers(const struct host_info *host, bool can_run)
{
    json_auto_t *results = json_array();

    for (unsigned layer = 1; layer & STOCKADE_ALL_LAYERS; layer <<= 1)
        if (json_array_append_new(results, check_layer(layer, host, can_run)) < 0)
            return nullptr;
    return json_incref(results);
}

/* Clears *all_passed if an installed toolchain fails. Returns nullptr if allocation fails. */
static json_t *check_toolchains(bool *all_passed)
{
    json_auto_t *results = json_array();

    for (size_t i = 0; results && get_toolchain_name(i); i++) {
        struct stockade_error error = {};
        enum toolchain_status status = probe_toolchain(i, &error);

        if (status == TOOLCHAIN_NOT_INSTALLED)
            continue;
        *all_passed &= status == TOOLCHAIN_OK;
        json_t *result =
            create_check_result(get_toolchain_name(i), status == TOOLCHAIN_OK ? nullptr : &error,
                                "if it works outside the sandbox, list the missing files under "
                                "toolchain_paths or library_paths in /etc/stockade.yaml");
        if (json_array_append_new(results, result) < 0)
            return nullptr;
    }
    return json_incref(results);
}

/* Runs every check. Returns nullptr if allocation fails. */
static json_t *build_report(bool layers_only)
{
    struct stockade_error error;
    struct stockade_error ignored_error;
    struct host_info host;

    inspect_host(&host);
    /* Probe all layers first: on cgroup v2, the first run may move this process to a new cgroup. */
    bool can_use_all_layers = probe_layers(STOCKADE_ALL_LAYERS, &error);
    json_t *layers = check_layers(&host, can_use_all_layers || probe_layers(0, &ignored_error));
    if (!layers)
        return nullptr;
    bool all_passed = can_use_all_layers;
    json_t *toolchains =
        can_use_all_layers && !layers_only ? check_toolchains(&all_passed) : json_array();
    json_t *host_json = json_pack("{ss ss sb si si}", "kernel", host.uname.release, "arch",
                                  host.uname.machine, "root", host.is_root, "cgroup",
                                  host.cgroup_version, "landlock_abi", host.landlock_abi);
    json_t *together =
        create_check_result("together", can_use_all_layers ? nullptr : &error, nullptr);
    return json_pack("{si sb so so so so}", "schema", 1, "ok", all_passed, "host", host_json,
                     "layers", layers, "together", together, "toolchains", toolchains);
}

static const char *get_string_member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void print_check_result(const json_t *result)
{
    const char *error = get_string_member(result, "error");
    const char *remedy = get_string_member(result, "remedy");

    printf("%-9s %s%s\n", get_string_member(result, "name"), error ? "FAILS: " : "ok",
           error ? error : "");
    if (remedy)
        printf("%-9s remedy: %s\n", "", remedy);
}

static void print_report(const json_t *report)
{
    const json_t *host = json_object_get(report, "host");
    const json_t *layers = json_object_get(report, "layers");
    const json_t *toolchains = json_object_get(report, "toolchains");
    bool is_root = json_is_true(json_object_get(host, "root"));

    printf("Linux %s on %s, %s, cgroup v%d, Landlock ABI %d\n\n", get_string_member(host, "kernel"),
           get_string_member(host, "arch"), is_root ? "root" : "rootless",
           (int)json_integer_value(json_object_get(host, "cgroup")),
           (int)json_integer_value(json_object_get(host, "landlock_abi")));
    for (size_t i = 0; i < json_array_size(layers); i++)
        print_check_result(json_array_get(layers, i));
    print_check_result(json_object_get(report, "together"));
    if (json_array_size(toolchains) > 0)
        printf("\n");
    for (size_t i = 0; i < json_array_size(toolchains); i++)
        print_check_result(json_array_get(toolchains, i));
    if (!is_root)
        printf("\nWithout root, every program runs with your uid on the host.\n");
}

int execute_doctor_command(char **arguments)
{
    struct stockade_error error = {};
    struct job job;

    job_init(&job);
    bool is_valid = parse_all_arguments(arguments, SCOPE_DOCTOR, &job, nullptr, &error);
    if (job.print_help)
        return print_help(USAGE, SCOPE_DOCTOR);
    if (!is_valid)
        return print_error(&error);
    json_auto_t *report = build_report(job.layers_only);
    if (!report)
        return print_error(&(struct stockade_error){"out of memory"});
    if (!job.print_json)
        print_report(report);
    else if (json_dumpf(report, stdout, JSON_INDENT(2)) == 0)
        printf("\n");
    if (flush_stdout() != EXIT_OK)
        return EXIT_ERROR;
    return json_is_true(json_object_get(report, "ok")) ? EXIT_OK : EXIT_NOT_OK;
}
