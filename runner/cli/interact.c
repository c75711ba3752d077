#include "cli/interact.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "cli/cancellation.h"
#include "cli/command_line.h"
#include "cli/result.h"
#include "cli/single_run.h"
#include "common/arithmetic.h"
#include "common/error.h"

static const char USAGE[] =
    "Usage: stockade interact [OPTION]... -- SUBMISSION [ARG]...\n"
    "                --interactor [OPTION]... -- INTERACTOR [ARG]...\n"
    "Run two programs in two sandboxes, with the stdout of each piped to the stdin of the other.\n"
    "Each program has its own options. The result and log options go before SUBMISSION.\n"
    "Exit status: 0 for ok, 1 for any other verdict, 2 for a usage or sandbox error.\n";

/* The interactor's default wall time limit exceeds the submission's by this much, so that in a
 * deadlock the submission is the one that times out. */
static constexpr uint64_t INTERACTOR_WALL_TIME_MARGIN_US = 2'000'000;

struct participant {
    const char *name;
    struct job job;
    stockade_profile *profile;
    const struct outputs *outputs;
    struct stockade_result result;
};

struct interaction {
    struct participant submission, interactor;
    struct outputs outputs;
};

/* Splits arguments in place at --interactor, and parses each half. */
static void parse_arguments(char **arguments, struct interaction *interaction,
                            struct stockade_error *error)
{
    struct job *submission = &interaction->submission.job;
    struct job *interactor = &interaction->interactor.job;
    char **interactor_arguments = arguments;

    while (*interactor_arguments && strcmp(*interactor_arguments, "--interactor") != 0)
        interactor_arguments++;
    bool has_interactor = *interactor_arguments != nullptr;
    if (has_interactor)
        *interactor_arguments++ = nullptr;
    arguments += parse_options(arguments, SCOPE_SUBMISSION, submission, error);
    submission->request.argv = (const char *const *)arguments;
    interactor_arguments +=
        parse_options(interactor_arguments, SCOPE_INTERACTOR, interactor, error);
    interactor->request.argv = (const char *const *)interactor_arguments;
    if (!has_interactor && !error_is_set(error))
        error_set(error, "no interactor given; add --interactor -- PROGRAM");
}

static bool prepare_participant(struct participant *participant, struct outputs *outputs,
                                struct stockade_error *error)
{
    struct stockade_stream *stderr_stream = &participant->job.request.streams[STDERR_FILENO];

    participant->outputs = outputs;
    if (!stderr_stream->path)
        stderr_stream->fd = STDERR_FILENO;
    return single_run_prepare(&participant->job, outputs, &participant->profile, error) ||
           error_prepend_context(error, "%s", participant->name);
}

static void set_default_interactor_wall_time(struct stockade_request *interactor,
                                             const struct stockade_request *submission)
{
    uint64_t submission_limit_us = submission->limits.wall_time_us;

    if (interactor->limits.wall_time_us != STOCKADE_DEFAULT)
        return;
    if (submission_limit_us == STOCKADE_DEFAULT)
        submission_limit_us = stockade_profile_limits(submission->profile).wall_time_us;
    interactor->limits.wall_time_us =
        max_u64(saturating_add(submission_limit_us, INTERACTOR_WALL_TIME_MARGIN_US),
                stockade_profile_limits(interactor->profile).wall_time_us);
}

/* Connects the stdout of writer to the stdin of reader. */
static bool connect_pipe(struct participant *writer, struct participant *reader,
                         struct stockade_error *error)
{
    int pipe_fds[2];

    if (pipe2(pipe_fds, O_CLOEXEC) != 0)
        return error_set_errno(error, "cannot create a pipe");
    reader->job.request.streams[STDIN_FILENO] =
        (struct stockade_stream){.fd = pipe_fds[0], .close_fd = true};
    writer->job.request.streams[STDOUT_FILENO] =
        (struct stockade_stream){.fd = pipe_fds[1], .close_fd = true};
    return true;
}

static void *run_participant(void *argument)
{
    struct participant *participant = argument;

    single_run_execute(&participant->job, participant->outputs, &participant->result);
    if (participant->result.verdict == STOCKADE_SANDBOX_ERROR)
        error_prepend_context(&participant->result.error, "%s", participant->name);
    return nullptr;
}

static bool run_participants(struct interaction *interaction, struct stockade_error *error)
{
    struct participant *submission = &interaction->submission;
    struct participant *interactor = &interaction->interactor;
    pthread_t interactor_thread;

    if (!prepare_participant(submission, &interaction->outputs, error) ||
        !prepare_participant(interactor, &interaction->outputs, error) ||
        !connect_pipe(submission, interactor, error) ||
        !connect_pipe(interactor, submission, error))
        return false;
    set_default_interactor_wall_time(&interactor->job.request, &submission->job.request);
    int cancel_fd = open_cancel_fd(error);
    if (cancel_fd < 0)
        return false;
    submission->job.request.cancel_fd = interactor->job.request.cancel_fd = cancel_fd;

    int error_number = pthread_create(&interactor_thread, nullptr, run_participant, interactor);
    if (error_number)
        return error_set(error, "cannot create the interactor's thread: %s",
                         strerror(error_number));
    run_participant(submission);
    error_number = pthread_join(interactor_thread, nullptr);
    return !error_number ||
           error_set(error, "cannot join the interactor's thread: %s", strerror(error_number));
}

static const struct participant *get_first_to_end(const struct interaction *interaction)
{
    const struct participant *submission = &interaction->submission;
    const struct participant *interactor = &interaction->interactor;

    return interactor->result.ended_at_ns < submission->result.ended_at_ns ? interactor
                                                                           : submission;
}

/* Returns the participant whose verdict becomes the verdict of the interaction. */
static const struct participant *get_deciding_participant(const struct interaction *interaction)
{
    const struct participant *submission = &interaction->submission;
    const struct participant *interactor = &interaction->interactor;
    const struct participant *first = get_first_to_end(interaction);
    const struct participant *last = first == submission ? interactor : submission;

    /* A cancellation or a sandbox error takes precedence, in the order of enum stockade_verdict. */
    if (!is_program_verdict(first->result.verdict) || !is_program_verdict(last->result.verdict))
        return last->result.verdict < first->result.verdict ? last : first;
    /* A failure after the peer's failure is only a consequence of it. */
    if (first->result.verdict != STOCKADE_OK)
        return first;
    /* The interactor accepted and exited while the submission was still writing. */
    if (last == submission && last->result.verdict == STOCKADE_RUNTIME_ERROR &&
        last->result.broken_pipe)
        return first;
    return last->result.verdict == STOCKADE_OK ? interactor : last;
}

static void append_interaction_json(struct text_buffer *buffer,
                                    const struct interaction *interaction)
{
    const struct participant *deciding = get_deciding_participant(interaction);

    append_text(buffer, "{\"schema\":1,\"verdict\":");
    append_json_string(buffer, stockade_verdict_name(deciding->result.verdict));
    append_text(buffer, ",\"decided_by\":");
    append_json_string(buffer, deciding->name);
    append_text(buffer, ",\"ended_first\":");
    append_json_string(buffer, get_first_to_end(interaction)->name);
    append_text(buffer, ",\"submission\":{");
    append_result_members(buffer, &interaction->submission.result);
    append_text(buffer, "},\"interactor\":{");
    append_result_members(buffer, &interaction->interactor.result);
    append_text(buffer, "}}\n");
}

static void append_interaction_summary(struct text_buffer *buffer,
                                       const struct interaction *interaction)
{
    append_text(buffer, "stockade: submission ");
    append_result_summary(buffer, &interaction->submission.result);
    append_text(buffer, "; interactor ");
    append_result_summary(buffer, &interaction->interactor.result);
    append_text(buffer, "; the ");
    append_text(buffer, get_first_to_end(interaction)->name);
    append_text(buffer, " ended first\n");
}

/* If error is already set by a usage error, reports it as the result and runs nothing. */
static int run_interaction(struct interaction *interaction, int closed_fd_mask,
                           struct stockade_error *error)
{
    struct outputs *outputs = &interaction->outputs;
    struct text_buffer buffer = {};

    if (!outputs_open(outputs, &interaction->submission.job, closed_fd_mask, error) ||
        !run_participants(interaction, error)) {
        outputs_log_error(outputs, error);
        set_error_result(&interaction->submission.result, error);
        set_error_result(&interaction->interactor.result, error);
    }
    if (outputs->result_fd_count > 0)
        append_interaction_json(&buffer, interaction);
    else
        append_interaction_summary(&buffer, interaction);
    return single_run_report(outputs, &buffer, &get_deciding_participant(interaction)->result,
                             interaction->submission.job.request.cancel_fd);
}

static void free_participant(struct participant *participant)
{
    if (participant->profile)
        stockade_profile_close(participant->profile);
    job_free(&participant->job);
}

int execute_interact_command(char **arguments, int closed_fd_mask)
{
    struct interaction interaction = {
        .submission.name = "submission",
        .interactor.name = "interactor",
    };
    struct stockade_error error = {};

    job_init(&interaction.submission.job);
    job_init(&interaction.interactor.job);
    parse_arguments(arguments, &interaction, &error);
    int exit_status = interaction.submission.job.print_help || interaction.interactor.job.print_help
                          ? print_help(USAGE, SCOPE_SUBMISSION)
                          : run_interaction(&interaction, closed_fd_mask, &error);
    free_participant(&interaction.submission);
    free_participant(&interaction.interactor);
    return exit_status;
}
