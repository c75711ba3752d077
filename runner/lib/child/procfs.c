#include "lib/child/procfs.h"

#include <fcntl.h>

#include "common/arithmetic.h"
#include "common/clock.h"

static constexpr uint64_t MIN_SIGNIFICANT_WAIT_NS = 3 * NS_PER_MS;

long procfs_record_own_name(const struct sandbox_config *config, struct shared_state *shared)
{
    return SYS(readlinkat, config->host.proc_fd, "self", shared->program_proc_name,
               sizeof shared->program_proc_name - 1);
}

void procfs_read_file(int proc_fd, const char *process_name, const char *file_name, char *text,
                      size_t size)
{
    AUTO_CLOSE int directory_fd = -1;

    text[0] = '\0';
    if (sys_store_fd(&directory_fd, sys_open(proc_fd, process_name, O_PATH, 0)) >= 0)
        (void)sys_read_file(directory_fd, file_name, text, size);
}

/* The fields of schedstat are the run time, the run queue wait and the number of time slices. */
uint64_t procfs_read_run_queue_wait_ns(int proc_fd, const char *thread_name)
{
    char text[96];
    const char *cursor = text;

    procfs_read_file(proc_fd, thread_name, "schedstat", text, sizeof text);
    (void)sys_parse_decimal(&cursor);
    return sys_parse_decimal(&cursor);
}

void procfs_update_run_queue_wait(const struct shared_state *shared, uint64_t since_ns,
                                  uint64_t *wait_ns)
{
    long now_ns = sys_get_monotonic_ns();

    if (now_ns < 0 || (uint64_t)now_ns - since_ns > MIN_SIGNIFICANT_WAIT_NS)
        *wait_ns = max_u64(*wait_ns, procfs_read_run_queue_wait_ns(shared->config->host.proc_fd,
                                                                   shared->program_proc_name));
}
