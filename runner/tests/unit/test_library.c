/* The guarantees of stockade.h, for a large and multi-threaded caller. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/support.h"

static constexpr size_t MIB = 1 << 20;

#define STEPS(...) ((const char *const[]){SUBJECT, __VA_ARGS__, nullptr})

static struct stockade_request create_request(const char *const *argv)
{
    struct stockade_request request;

    stockade_request_init(&request);
    request.argv = argv;
    request.limits.wall_time_us = 60000000;
    return request;
}

static stockade_runner *create_runner(bool prepare_ahead)
{
    stockade_runner *runner =
        stockade_runner_new(&(struct stockade_options){.prepare_ahead = prepare_ahead});

    ck_assert_ptr_nonnull(runner);
    return runner;
}

static struct stockade_result assert_verdict(stockade_runner *runner,
                                             struct stockade_request request,
                                             enum stockade_verdict verdict)
{
    struct stockade_result result;

    ck_assert_msg(stockade_run(runner, &request, &result) == verdict, "%s, not %s: %s",
                  stockade_verdict_name(result.verdict), stockade_verdict_name(verdict),
                  result.error.message);
    return result;
}

static void run_for_each_verdict(stockade_runner *runner)
{
    struct stockade_request request = create_request(STEPS("touch", "32", "sleep", "50000"));

    assert_verdict(runner, create_request(STEPS("print", "hello")), STOCKADE_OK);
    assert_verdict(runner, create_request(STEPS("raise", "11")), STOCKADE_RUNTIME_ERROR);
    assert_verdict(runner, create_request(STEPS("child")), STOCKADE_FORBIDDEN_SYSCALL);
    ck_assert_int_eq(assert_verdict(runner, create_request((const char *[]){"/missing", nullptr}),
                                    STOCKADE_SANDBOX_ERROR)
                         .start_errno,
                     ENOENT);
    request.limits.memory_bytes = 8 * MIB;
    assert_verdict(runner, request, STOCKADE_MEMORY_LIMIT);
    request.limits = (struct stockade_limits){.wall_time_us = 10000};
    assert_verdict(runner, request, STOCKADE_WALL_TIME_LIMIT);
    request.workdir = "/missing";
    assert_verdict(runner, request, STOCKADE_SANDBOX_ERROR);
}

struct process_state {
    char fds[1024];
    void (*handlers[NSIG])(int);
    char blocked[NSIG];
    char cwd[4096];
    cpu_set_t cores;
    struct rlimit limits[RLIM_NLIMITS];
    long uid, mask, no_new_privs;
};

static void capture_state(struct process_state *state)
{
    struct sigaction action;
    sigset_t blocked;

    memset(state, 0, sizeof *state);
    for (int fd = 0; fd < 1024; fd++)
        state->fds[fd] = (char)(fcntl(fd, F_GETFD) >= 0);
    ck_assert_int_eq(pthread_sigmask(SIG_BLOCK, nullptr, &blocked), 0);
    for (int i = 1; i < NSIG; i++) {
        state->handlers[i] = sigaction(i, nullptr, &action) == 0 ? action.sa_handler : nullptr;
        state->blocked[i] = (char)sigismember(&blocked, i);
    }
    for (int i = 0; i < RLIM_NLIMITS; i++)
        ck_assert_int_eq(getrlimit(i, &state->limits[i]), 0);
    ck_assert_ptr_nonnull(getcwd(state->cwd, sizeof state->cwd));
    ck_assert_int_eq(sched_getaffinity(0, sizeof state->cores, &state->cores), 0);
    state->uid = geteuid();
    state->mask = umask(027);
    umask(state->mask);
    state->no_new_privs = prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0);
}

static volatile sig_atomic_t signal_count;

static void count_signal(int)
{
    signal_count++;
}

static void catch_signal(int signal)
{
    ck_assert_int_eq(sigaction(signal, &(struct sigaction){.sa_handler = count_signal}, nullptr),
                     0);
}

/* Each test runs twice: _i says whether sandboxes are prepared ahead. */

START_TEST(preserves_process_state_of_caller)
{
    struct process_state before;
    struct process_state after;

    catch_signal(SIGCHLD);
    capture_state(&before);
    stockade_runner *runner = create_runner(_i);
    run_for_each_verdict(runner);
    stockade_runner_free(runner);
    capture_state(&after);
    ck_assert_mem_eq(&before, &after, sizeof before);
    ck_assert_int_eq(signal_count, 0);
    ck_assert(waitpid(-1, nullptr, WNOHANG | __WALL) == -1 && errno == ECHILD);
}

START_TEST(works_with_sigchld_ignored)
{
    stockade_runner *runner = create_runner(_i);

    ck_assert(signal(SIGCHLD, SIG_IGN) != SIG_ERR);
    run_for_each_verdict(runner);
    stockade_runner_free(runner);
}

START_TEST(tolerates_signals_to_caller)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    struct itimerspec interval = {{0, 200000}, {0, 200000}};
    stockade_runner *runner = create_runner(_i);
    struct stockade_request request = create_request(STEPS("write", "1", "100000", "sleep", "2"));
    struct stockade_result result;
    int failure_count = 0;
    timer_t timer;

    catch_signal(SIGUSR1);
    ck_assert(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    ck_assert(timer_settime(timer, 0, &interval, nullptr) == 0);
    for (int i = 0; i < 50 && !failure_count; i++)
        failure_count += stockade_run(runner, &request, &result) != STOCKADE_OK;
    ck_assert(timer_delete(timer) == 0);
    ck_assert_msg(failure_count == 0, "%s", result.error.message);
    ck_assert_int_gt(signal_count, 0);
    stockade_runner_free(runner);
}

START_TEST(broken_output_pipe_raises_no_sigpipe)
{
    struct stockade_request request = create_request(STEPS("write", "1", "9000000"));
    stockade_runner *runner = create_runner(_i);
    int pipe_fds[2];

    catch_signal(SIGPIPE);
    ck_assert(pipe(pipe_fds) == 0 && close(pipe_fds[0]) == 0);
    request.streams[1].fd = pipe_fds[1];
    ck_assert(assert_verdict(runner, request, STOCKADE_RUNTIME_ERROR).broken_pipe);
    ck_assert_int_eq(signal_count, 0);
    stockade_runner_free(runner);
}

START_TEST(excludes_memory_of_large_caller)
{
    const size_t size = 1024 * MIB;
    stockade_runner *runner = create_runner(_i);
    void *caller_memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

    ck_assert_ptr_ne(caller_memory, MAP_FAILED);
    run_for_each_verdict(runner);
    struct stockade_request request = create_request(STEPS("touch", "8"));
    uint64_t memory = assert_verdict(runner, request, STOCKADE_OK).memory_bytes;
    ck_assert_msg(memory > 6 * MIB && memory < 10 * MIB, "%lu bytes", memory);
    request.limits.memory_bytes = 4096; /* too little even to start */
    assert_verdict(runner, request, STOCKADE_MEMORY_LIMIT);
    stockade_runner_free(runner);
}

static void *run_in_thread(void *prepare_ahead)
{
    stockade_runner *runner = create_runner(*(int *)prepare_ahead);

    for (int i = 0; i < 3; i++)
        run_for_each_verdict(runner);
    stockade_runner_free(runner);
    return nullptr;
}

START_TEST(concurrent_runners_are_independent)
{
    pthread_t threads[16];
    int prepare_ahead = _i;

    for (int i = 0; i < 16; i++)
        ck_assert_int_eq(pthread_create(&threads[i], nullptr, run_in_thread, &prepare_ahead), 0);
    for (int i = 0; i < 16; i++)
        ck_assert_int_eq(pthread_join(threads[i], nullptr), 0);
}

static void *run_once(void *runner)
{
    assert_verdict(runner, create_request(STEPS("sleep", "20")), STOCKADE_OK);
    return nullptr;
}

START_TEST(runner_can_move_between_threads)
{
    stockade_runner *runner = create_runner(_i);
    pthread_t thread;

    for (int i = 0; i < 10; i++)
        ck_assert(!pthread_create(&thread, nullptr, run_once, runner) &&
                  !pthread_join(thread, nullptr));
    stockade_runner_free(runner);
}

START_TEST(runner_is_reusable_after_cancellation)
{
    struct stockade_request request = create_request(STEPS("print", "cancel", "sleep", "50000"));
    stockade_runner *runner = create_runner(_i);
    int pipe_fds[2];

    ck_assert_int_eq(pipe(pipe_fds), 0);
    request.streams[1].fd = pipe_fds[1]; /* the program's first output cancels it */
    request.cancel_fd = pipe_fds[0];
    assert_verdict(runner, request, STOCKADE_CANCELLED);
    assert_verdict(runner, request, STOCKADE_CANCELLED);
    assert_verdict(runner, create_request(STEPS("exit", "0")), STOCKADE_OK);
    stockade_runner_free(runner);
}

START_TEST(close_fd_applies_for_every_verdict)
{
    const char *const *programs[] = {STEPS("exit", "0"), STEPS("exit", "0"),
                                     (const char *[]){"/missing", nullptr}};
    stockade_runner *runner = create_runner(_i);

    for (int i = 0; i < 3; i++) {
        struct stockade_request request = create_request(programs[i]);
        int pipe_fds[2];

        ck_assert_int_eq(pipe(pipe_fds), 0);
        request.streams[1] = (struct stockade_stream){.fd = pipe_fds[1], .close_fd = true};
        assert_verdict(runner, request, i < 2 ? STOCKADE_OK : STOCKADE_SANDBOX_ERROR);
        /* No sandbox that waits for the next run may hold a copy. */
        struct pollfd reader = {.fd = pipe_fds[0]};
        ck_assert(poll(&reader, 1, 20000) == 1 && reader.revents & POLLHUP);
    }
    stockade_runner_free(runner);
}

START_TEST(passes_extra_descriptors_and_identity)
{
    struct stockade_request request = create_request(STEPS("show", "fds", "show", "ids"));
    stockade_runner *runner = create_runner(_i);
    int output = memfd_create("output", MFD_CLOEXEC);
    char text[64] = "";

    assert_verdict(runner, request, STOCKADE_OK);
    request.streams[1].fd = output;
    request.extra_fds = &output;
    request.extra_fd_count = 1;
    request.uid = 12;
    request.gid = 34;
    assert_verdict(runner, request, STOCKADE_OK);
    ck_assert_int_gt(pread(output, text, sizeof text - 1, 0), 0);
    ck_assert_str_eq(text, "0\n1\n2\n3\n12\n34\n");
    stockade_runner_free(runner);
}

START_TEST(descriptor_exhaustion_fails_without_leak)
{
    struct stockade_request request = create_request(STEPS("exit", "0"));
    struct stockade_result result = {.verdict = STOCKADE_SANDBOX_ERROR};
    struct rlimit original_limit;
    struct process_state before;
    struct process_state after;

    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &original_limit), 0);
    capture_state(&before);
    for (rlim_t limit = 4; result.verdict != STOCKADE_OK; limit++) {
        ck_assert_msg(result.verdict == STOCKADE_SANDBOX_ERROR && limit < 200, "%s at %lu",
                      stockade_verdict_name(result.verdict), limit);
        stockade_runner *runner = create_runner(_i);
        ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, original_limit.rlim_max}),
                         0);
        stockade_run(runner, &request, &result);
        stockade_runner_free(runner);
        ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &original_limit), 0);
    }
    capture_state(&after);
    ck_assert_mem_eq(before.fds, after.fds, sizeof before.fds);
}

/* The runner is freed while the next sandbox is at a different step each time. */
START_TEST(freeing_runner_during_preparation_leaks_no_descriptor)
{
    struct process_state before;
    struct process_state after;

    capture_state(&before);
    for (int iteration = 0; iteration < 300; iteration++) {
        stockade_runner *runner = create_runner(_i);
        assert_verdict(runner, create_request(STEPS("exit", "0")), STOCKADE_OK);
        stockade_runner_free(runner);
    }
    capture_state(&after);
    ck_assert_mem_eq(before.fds, after.fds, sizeof before.fds);
}

void add_tests(TCase *tests)
{
    const TTest *all_tests[] = {
        preserves_process_state_of_caller,
        works_with_sigchld_ignored,
        tolerates_signals_to_caller,
        broken_output_pipe_raises_no_sigpipe,
        excludes_memory_of_large_caller,
        concurrent_runners_are_independent,
        runner_can_move_between_threads,
        runner_is_reusable_after_cancellation,
        close_fd_applies_for_every_verdict,
        passes_extra_descriptors_and_identity,
        descriptor_exhaustion_fails_without_leak,
        freeing_runner_during_preparation_leaks_no_descriptor,
    };

    for (size_t i = 0; i < sizeof all_tests / sizeof(const TTest *); i++)
        tcase_add_loop_test(tests, all_tests[i], 0, 2);
}
