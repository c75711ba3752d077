#include "lib/streams/streams.h"

#include <errno.h>
#include <unistd.h>

#include "common/error.h"
#include "lib/child/layers/landlock.h"
#include "lib/streams/output_file.h"

static const char *const stream_names[] = {"standard input", "standard output", "standard error"};

/* The caller's side of a stream. */
struct endpoint {
    const char *name;
    int fd;
    bool is_owned; /* streams_open must close fd */
    bool is_opened_by_path;
    int status_flags;
    struct stat metadata;
};

void streams_init(struct streams *streams, const struct stockade_request *request)
{
    for (size_t i = 0; i < STANDARD_STREAM_COUNT; i++) {
        const struct stockade_stream *stream = &request->streams[i];
        bool is_duplicate = false;

        for (size_t earlier = 0; earlier < i; earlier++)
            is_duplicate |= streams->adopted_fds[earlier] == stream->fd;
        streams->relays[i] = (struct relay){.source_fd = -1, .sink_fd = -1};
        streams->adopted_fds[i] = stream->close_fd && !is_duplicate ? stream->fd : -1;
    }
    for (size_t i = 0; i < MAX_PROGRAM_FDS; i++)
        streams->program_fds[i] = -1;
}

void streams_close_program_fds(struct streams *streams)
{
    for (size_t i = 0; i < MAX_PROGRAM_FDS; i++)
        sys_close(&streams->program_fds[i]);
}

void streams_close(struct streams *streams)
{
    streams_close_program_fds(streams);
    for (size_t i = 0; i < STANDARD_STREAM_COUNT; i++) {
        relay_close(&streams->relays[i]);
        sys_close(&streams->adopted_fds[i]);
    }
}

bool streams_transfer(struct streams *streams, size_t index, struct stockade_error *error)
{
    return relay_transfer(&streams->relays[index]) ||
           error_set_errno(error, "cannot %s %s", index == STDIN_FILENO ? "read" : "write",
                           stream_names[index]);
}

/* A FIFO cannot be opened until it has a reader, so this retries for up to timeout_us. */
static int open_output(const char *path, const struct stockade_request *request,
                       uint64_t timeout_us, struct stockade_error *error)
{
    struct pollfd cancel = {request->cancel_fd, POLLIN, 0};
    int fd = stockade_open_output(path, O_NONBLOCK, error);

    for (uint64_t waited_us = 0; fd < 0 && errno == ENXIO && waited_us < timeout_us;
         waited_us += 1000) {
        struct stat metadata;
        if (stat(path, &metadata) < 0 || !S_ISFIFO(metadata.st_mode) || poll(&cancel, 1, 1) > 0)
            break;
        fd = stockade_open_output(path, O_NONBLOCK, error);
    }
    return fd;
}

static bool open_endpoint(struct endpoint *endpoint, size_t index, const struct sandbox *sandbox,
                          const struct stockade_request *request, struct stockade_error *error)
{
    const struct stockade_stream *stream = &request->streams[index];
    const char *path = !stream->path && stream->fd < 0 ? "/dev/null" : stream->path;
    uint64_t timeout_us = sandbox->config.launch.limits.wall_time_us;
    bool is_input = index == STDIN_FILENO;

    endpoint->name = stream->path ? stream->path : stream_names[index];
    endpoint->is_owned = endpoint->is_opened_by_path = path != nullptr;
    if (!path)
        endpoint->fd = stream->fd;
    else if (is_input)
        endpoint->fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    else if ((endpoint->fd = open_output(path, request, timeout_us, error)) < 0)
        return false;
    endpoint->status_flags = (is_input ? O_RDONLY : O_WRONLY) | O_NONBLOCK;
    if (endpoint->fd < 0 || fstat(endpoint->fd, &endpoint->metadata) < 0 ||
        (!path && (endpoint->status_flags = fcntl(endpoint->fd, F_GETFL)) < 0))
        return error_set_errno(error, "cannot %s %s", is_input ? "read" : "write to",
                               endpoint->name);
    if (S_ISDIR(endpoint->metadata.st_mode))
        return error_set(error, "cannot read %s: it is a directory", endpoint->name);
    if ((endpoint->status_flags & O_ACCMODE) == (is_input ? O_WRONLY : O_RDONLY) &&
        !is_null_device(&endpoint->metadata))
        return error_set(error, "%s is not open for %s", endpoint->name,
                         is_input ? "reading" : "writing");
    return is_input ||
           require_unprotected_file(request, &endpoint->metadata, endpoint->name, error);
}

/* Makes a copy of fd the program's descriptor target_fd. Calls are in ascending order. */
static bool assign_program_fd(struct streams *streams, struct sandbox *sandbox, size_t target_fd,
                              int fd)
{
    struct launch_config *launch = &sandbox->config.launch;

    streams->program_fds[target_fd] = launch->fds[target_fd] = duplicate_fd_above_targets(fd);
    launch->fd_count = target_fd + 1;
    return streams->program_fds[target_fd] >= 0;
}

static enum sink_kind get_sink_kind(const struct endpoint *endpoint)
{
    if (S_ISREG(endpoint->metadata.st_mode) || is_null_device(&endpoint->metadata))
        return SINK_FILE;
    if (S_ISSOCK(endpoint->metadata.st_mode))
        return SINK_SOCKET;
    return endpoint->status_flags & O_NONBLOCK ? SINK_NONBLOCKING : SINK_BLOCKING;
}

static bool start_relay(struct streams *streams, struct sandbox *sandbox, size_t index,
                        struct endpoint *endpoint)
{
    bool is_input = index == STDIN_FILENO;
    int pipe_fds[2] = {-1, -1};

    if (pipe2(pipe_fds, O_CLOEXEC) < 0)
        return false;
    AUTO_CLOSE int program_fd = pipe_fds[!is_input];
    int relay_fd = pipe_fds[is_input];
    /* The relay closes an adopted output early, so that a peer sees end of file. An adopted input
     * stays open until the run is over, so that a peer cannot get EPIPE before ended_at_ns. */
    bool owns_endpoint =
        endpoint->is_owned || (!is_input && streams->adopted_fds[index] == endpoint->fd &&
                               !S_ISSOCK(endpoint->metadata.st_mode));
    if (owns_endpoint && !endpoint->is_owned)
        streams->adopted_fds[index] = -1;
    endpoint->is_owned = false;
    streams->relays[index] = (struct relay){
        .source_fd = is_input ? endpoint->fd : relay_fd,
        .sink_fd = is_input ? relay_fd : endpoint->fd,
        .owns_source = !is_input || owns_endpoint,
        .owns_sink = is_input || owns_endpoint,
        .is_input = is_input,
        .buffer = sandbox->slot->memory->stream_buffers[index],
        .sink_kind = is_input ? SINK_NONBLOCKING : get_sink_kind(endpoint),
        .limit_bytes = is_input ? STOCKADE_UNLIMITED : sandbox->config.launch.limits.output_bytes,
    };
    /* Opening /dev/stdin or /dev/stdout checks the pipe's mode. */
    return fcntl(relay_fd, F_SETFL, O_NONBLOCK) == 0 &&
           (!sandbox->config.mounts_proc || fchmod(relay_fd, is_input ? 0644 : 0622) == 0) &&
           assign_program_fd(streams, sandbox, index, program_fd);
}

/* Passing the file itself lets the program seek in it or map it. That is safe only if the program
 * can do nothing but read it, even by reopening it through /proc. */
static bool can_pass_input_directly(const struct sandbox_config *config,
                                    const struct endpoint *endpoint)
{
    mode_t mode = endpoint->metadata.st_mode;

    if ((endpoint->status_flags & O_ACCMODE) != O_RDONLY ||
        endpoint->metadata.st_uid == config->identity.host_uid)
        return false;
    if (is_null_device(&endpoint->metadata))
        return true;
    if (S_ISFIFO(mode))
        return !(endpoint->status_flags & O_NONBLOCK) && !config->mounts_proc && !(mode & S_IRWXO);
    return S_ISREG(mode) && !(mode & S_IWOTH) && (!config->mounts_proc || (mode & S_IROTH));
}

static bool connect_input(struct streams *streams, struct sandbox *sandbox,
                          struct endpoint *endpoint)
{
    const struct sandbox_config *config = &sandbox->config;

    if (!can_pass_input_directly(config, endpoint))
        return start_relay(streams, sandbox, STDIN_FILENO, endpoint);
    sandbox->stdin_inode = endpoint->metadata.st_ino;
    /* EBADFD: Landlock neither accepts nor needs a rule for a file that has no path. */
    long status = config->mounts_proc
                      ? landlock_allow_path(config, endpoint->fd, false, PATH_ACCESS_READ)
                      : 0;
    return (status == -EBADFD || check_status(status)) &&
           assign_program_fd(streams, sandbox, STDIN_FILENO, endpoint->fd);
}

static bool truncate_outputs(const struct endpoint endpoints[STANDARD_STREAM_COUNT],
                             struct stockade_error *error)
{
    for (size_t i = STDOUT_FILENO; i <= STDERR_FILENO; i++)
        if (S_ISREG(endpoints[i].metadata.st_mode) &&
            is_same_file(&endpoints[STDIN_FILENO].metadata, &endpoints[i].metadata))
            return error_set(error, "%s is both the input and an output", endpoints[i].name);
    for (size_t i = STDOUT_FILENO; i <= STDERR_FILENO; i++)
        if (endpoints[i].is_opened_by_path && S_ISREG(endpoints[i].metadata.st_mode) &&
            endpoints[i].metadata.st_size > 0 && ftruncate(endpoints[i].fd, 0) < 0)
            return error_set_errno(error, "cannot truncate %s", endpoints[i].name);
    return true;
}

static bool connect_streams(struct streams *streams, struct sandbox *sandbox,
                            struct endpoint endpoints[STANDARD_STREAM_COUNT],
                            const struct stockade_request *request, struct stockade_error *error)
{
    /* Two outputs to one file share a pipe, which preserves the order of their writes. */
    const struct stat *output = &endpoints[STDOUT_FILENO].metadata;
    bool is_merged =
        is_same_file(output, &endpoints[STDERR_FILENO].metadata) && !is_null_device(output);
    bool is_connected =
        connect_input(streams, sandbox, &endpoints[STDIN_FILENO]) &&
        start_relay(streams, sandbox, STDOUT_FILENO, &endpoints[STDOUT_FILENO]) &&
        (is_merged ? assign_program_fd(streams, sandbox, STDERR_FILENO,
                                       streams->program_fds[STDOUT_FILENO])
                   : start_relay(streams, sandbox, STDERR_FILENO, &endpoints[STDERR_FILENO]));

    for (size_t i = 0; is_connected && i < request->extra_fd_count; i++)
        is_connected =
            assign_program_fd(streams, sandbox, STANDARD_STREAM_COUNT + i, request->extra_fds[i]);
    return is_connected || error_set_errno(error, "cannot connect the program's streams");
}

bool streams_open(struct streams *streams, struct sandbox *sandbox,
                  const struct stockade_request *request, const struct stockade_profile *profile,
                  struct stockade_error *error)
{
    struct endpoint endpoints[STANDARD_STREAM_COUNT] = {};
    bool is_open = true;

    for (size_t i = 0; i < STANDARD_STREAM_COUNT && is_open; i++)
        is_open = open_endpoint(&endpoints[i], i, sandbox, request, error);
    is_open = is_open && truncate_outputs(endpoints, error) &&
              connect_streams(streams, sandbox, endpoints, request, error);
    for (size_t i = 0; i < STANDARD_STREAM_COUNT; i++)
        if (endpoints[i].is_owned)
            sys_close(&endpoints[i].fd);
    streams->stderr_relay = &streams->relays[STDERR_FILENO];
    if (relay_is_closed(streams->stderr_relay))
        streams->stderr_relay = &streams->relays[STDOUT_FILENO];
    streams->stderr_relay->memory_errors = profile->memory_errors;
    return is_open;
}
