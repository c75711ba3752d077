#include "lib/supervisor/request.h"

#include <sched.h>

#include "common/error.h"
#include "lib/filesystem/grant.h"
#include "lib/filesystem/jvm_options.h"
#include "lib/filesystem/ownership.h"
#include "lib/filesystem/request_mappings.h"
#include "lib/layers/cgroup/limits.h"
#include "lib/supervisor/program.h"

bool request_validate(const struct stockade_request *request, struct stockade_error *error)
{
    unsigned unknown_layers = request->without & ~(unsigned)STOCKADE_ALL_LAYERS;

    if (!request->argv || !request->argv[0])
        return error_set(error, "the request has no program: argv is empty");
    if (unknown_layers)
        return error_set(error, "the request disables unknown layers: without has the bits %#x",
                         unknown_layers);
    if (request->extra_fd_count > STOCKADE_MAX_EXTRA_FDS)
        return error_set(error, "the request has %zu extra descriptors; the maximum is %d",
                         request->extra_fd_count, STOCKADE_MAX_EXTRA_FDS);
    return request->cpu < CPU_SETSIZE || error_set(error, "there is no core %d", request->cpu);
}

struct sandbox_spec request_get_sandbox_spec(const struct stockade_request *request,
                                             const struct host *host)
{
    struct sandbox_spec spec = {
        .layers = STOCKADE_ALL_LAYERS & ~request->without,
        .guard = GUARD_NONE,
        .uid = request->uid,
        .gid = request->gid,
        .resets_oom_score = host_has_adjusted_oom_score(host),
        .discovery_generation = host->discovery.generation,
    };

    for (size_t i = 0; i < request->path_count; i++) {
        const struct stockade_path *path = &request->paths[i];
        enum host_write_guard guard =
            path->allow_links ? GUARD_SET_ID : GUARD_SET_ID_AND_SPECIAL_FILES;

        if (path->writable && path->path && guard > spec.guard &&
            (spec.layers & (STOCKADE_LAYER_MOUNT | STOCKADE_LAYER_SECCOMP)))
            spec.guard = guard;
    }
    return spec;
}

bool request_is_cancelled(const struct stockade_request *request)
{
    struct pollfd cancel = {request->cancel_fd, POLLIN, 0};

    return cancel.fd >= 0 && poll(&cancel, 1, 0) > 0 && !(cancel.revents & POLLNVAL);
}

static uint64_t resolve_limit(uint64_t requested, uint64_t default_value)
{
    return requested == STOCKADE_DEFAULT ? default_value : requested;
}

/* Where each limit reaches the kernel:
 *
 *   memory_bytes, processes                 layers/cgroup/limits.c
 *   stack_bytes, output_bytes (for files),  child/layers/rlimit.c
 *   and backup limits for cpu_time_us
 *   and processes
 *   scratch_bytes                           filesystem/scratch.c
 *
 * The supervisor itself enforces cpu_time_us, wall_time_us, output_bytes for streams, and
 * scratch_bytes for host paths: event_loop.c stops the program when verdict.c finds one exceeded.
 */
static struct stockade_limits resolve_limits(const struct stockade_limits *requested,
                                             const struct stockade_limits *defaults)
{
    return (struct stockade_limits){
        .cpu_time_us = resolve_limit(requested->cpu_time_us, defaults->cpu_time_us),
        .wall_time_us = resolve_limit(requested->wall_time_us, defaults->wall_time_us),
        .memory_bytes = resolve_limit(requested->memory_bytes, defaults->memory_bytes),
        .stack_bytes = resolve_limit(requested->stack_bytes, defaults->stack_bytes),
        .output_bytes = resolve_limit(requested->output_bytes, defaults->output_bytes),
        .processes = resolve_limit(requested->processes, defaults->processes),
        .scratch_bytes = resolve_limit(requested->scratch_bytes, defaults->scratch_bytes),
    };
}

bool request_apply(struct run *run)
{
    const struct stockade_request *request = run->request;
    struct sandbox *sandbox = run->sandbox;
    struct launch_config *launch = &sandbox->config.launch;
    struct stockade_error *error = &run->result->error;

    launch->limits = resolve_limits(&request->limits, &run->profile->limits);
    for (size_t i = 0; i < request->path_count; i++)
        if (!map_request_path(sandbox, &request->paths[i], error))
            return false;
    if (!program_prepare(sandbox, request, run->profile, &run->result->start_errno, error) ||
        !grant_mappings(sandbox, &sandbox->shared.request_mappings, error) ||
        !reject_writable_links(sandbox, request, error))
        return false;
    launch->hides_jvm_wrappers = jvm_is_wrapper_hidden(sandbox);
    if (sandbox_has_layer(sandbox, STOCKADE_LAYER_CGROUP) &&
        !cgroup_set_limits(&sandbox->slot->cgroup, &launch->limits, error))
        return false;
    /* The streams are opened last, so that a rejected request truncates no file. */
    return copies_prepare(&run->copies, sandbox, request, error) &&
           disk_usage_start(&run->disk_usage, sandbox, request, error) &&
           ownership_grant_access(sandbox, error) &&
           streams_open(&run->streams, sandbox, request, run->profile, error);
}
