#include "service/front/handlers/status.h"

#include "common/macros.h"
#include "service/front/handlers/debug.h"
#include "service/front/job.h"
#include "service/front/pool.h"
#include "service/front/response.h"

/* The front has no access to the file system, so the broker inspects it. */
static void start_probe(struct http_exchange *exchange, enum job_kind kind, job_callback *callback)
{
    job_start(exchange->front, &(struct broker_request){.kind = kind}, nullptr, 0, callback,
              exchange);
}

void handle_health(struct http_exchange *exchange)
{
    send_json(exchange, 200, json_pack("{ss}", "status", "ok"));
}

/* A tool that is not installed fails no check, because a host need not offer every route. One that
 * is installed but cannot run adds a failed check, and makes this return false. */
static bool add_tool_checks(const struct job_report *report, json_t *checks,
                            json_t *unavailable_tools)
{
    static const char *const dependent_routes[TOOL_COUNT] = {
        [TOOL_BASH] = "/exec with a string, and bash leases and sessions",
        [TOOL_PYTHON] = "Python leases and sessions",
        [TOOL_CC] = "/kernel/compiled and /kernel/debug",
        [TOOL_GDB] = "/kernel/debug",
    };
    bool is_ready = true;

    for (enum tool tool = 0; tool < TOOL_COUNT; tool++) {
        bool cannot_run = report->probe.tools[tool] == TOOL_CANNOT_RUN;

        if (cannot_run || report->probe.tools[tool] == TOOL_NOT_INSTALLED)
            json_array_append_new(unavailable_tools,
                                  json_pack("{ss ss ss}", "tool", get_tool_name(tool), "reason",
                                            cannot_run ? "cannot-run" : "not-installed", "routes",
                                            dependent_routes[tool]));
        if (cannot_run)
            json_array_append_new(
                checks, json_pack("{ss+ sb}", "name", "tool-", get_tool_name(tool), "ok", false));
        is_ready &= !cannot_run;
    }
    return is_ready;
}

static void send_readiness(void *context, const struct job_report *report)
{
    struct http_exchange *exchange = context;
    const struct front *front = exchange->front;
    const struct {
        const char *name;
        bool has_passed, is_listed;
    } checks[] = {
        {"shared-secret", front->secrets->shared_secret, true},
        {"workspaces-root", report->probe.has_workspaces_root, true},
        {"private-root", report->probe.has_private_root, front->config->private_root},
        {"execution-grant-verifier", front->secrets->grant_secret, true},
        {"sandbox", false, !report->probe.has_all_layers},
        {"accepting-work", false, front->is_draining},
    };
    json_t *listed_checks = json_array();
    json_auto_t *unavailable_tools = json_array();
    bool is_ready = true;

    for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
        if (checks[i].is_listed) {
            is_ready &= checks[i].has_passed;
            json_array_append_new(listed_checks, json_pack("{ss sb}", "name", checks[i].name, "ok",
                                                           checks[i].has_passed));
        }
    is_ready &= add_tool_checks(report, listed_checks, unavailable_tools);
    send_json(exchange, is_ready ? 200 : 503,
              json_pack("{ss so sO*}", "status", is_ready ? "ready" : "degraded", "checks",
                        listed_checks, "unavailable",
                        json_array_size(unavailable_tools) ? unavailable_tools : nullptr));
}

void handle_ready(struct http_exchange *exchange)
{
    start_probe(exchange, exchange->front->is_draining ? JOB_PROBE : JOB_READINESS, send_readiness);
}

static void send_capabilities(void *exchange, const struct job_report *report)
{
    bool is_confined = report->probe.has_all_layers;

    send_json(exchange, 200,
              json_pack("{ss sb sb sb sb sb sb s{sb sb sb sb}}", "version", "execution/v1.1",
                        "streaming", true, "cancel", true, "cwdWhitelist", true, "uidIsolation",
                        is_confined && report->probe.has_unique_uid, "egressLocked", is_confined,
                        "pathMapping", false, "modes", "sync", true, "stream", true, "interactive",
                        false, "persistent", true));
}

void handle_capabilities(struct http_exchange *exchange)
{
    start_probe(exchange, JOB_PROBE, send_capabilities);
}

static json_t *build_compilation_status(const struct front *front, const struct job_report *report)
{
    json_int_t miss_count = front->compilations.cache_miss_count;
    json_int_t total_ms = front->compilations.total_ms;
    json_int_t average_ms = miss_count ? (total_ms + miss_count / 2) / miss_count : 0;

    return json_pack("{sI sI sI sI sI}", "cacheHits",
                     (json_int_t)front->compilations.cache_hit_count, "coldCompiles", miss_count,
                     "avgCompileMs", average_ms, "totalMs", total_ms, "cacheEntries",
                     (json_int_t)report->probe.cache_entry_count);
}

static void send_status(void *context, const struct job_report *report)
{
    static const char *const reason_names[DEGRADATION_REASON_COUNT] = {
        [DEGRADED_BRIDGE_TOKEN] = "bridge-token-missing",
        [DEGRADED_COMPILE_CONCURRENCY] = "compiled-concurrency-saturated",
        [DEGRADED_POOL_BASH] = "pool-exhausted-bash",
        [DEGRADED_POOL_PYTHON] = "pool-exhausted-python",
        [DEGRADED_SHARED_SECRET] = "shared-secret-missing",
    };
    struct http_exchange *exchange = context;
    const struct front *front = exchange->front;
    json_t *reasons = json_array();

    for (int reason = 0; reason < DEGRADATION_REASON_COUNT; reason++)
        if (front->is_degraded[reason])
            json_array_append_new(reasons, json_string(reason_names[reason]));
    send_json(exchange, 200,
              json_pack("{so so s{si si} sb so}", "pools", pools_build_status_json(front->pools),
                        "compiled", build_compilation_status(front, report), "debug", "sessions",
                        count_debug_sessions(front->debug_sessions), "maxSessions",
                        (int)front->config->max_debug_sessions, "degraded",
                        json_array_size(reasons) > 0, "reasons", reasons));
}

void handle_status(struct http_exchange *exchange)
{
    start_probe(exchange, JOB_PROBE, send_status);
}
