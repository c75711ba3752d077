/* Reads a workload's output from a pipe into a text of bounded length. */
#pragma once

#include "service/front/state.h"
#include "service/parse/text.h"

/* The indices of an array that captures both streams. */
enum { STREAM_STDOUT, STREAM_STDERR, STREAM_COUNT };
extern const char *const STREAM_NAMES[STREAM_COUNT];

struct capture {
    int fd; /* the pipe's read end; -1 after the end of the output */
    struct event *event;
    struct text text;
    void (*on_output)(void *context); /* may be nullptr */
    void *context;
};

/* Returns the pipe's write end, or -1. max_length is in UTF-16 code units. */
[[nodiscard]] int capture_open(struct capture *capture, struct front *front, size_t max_length,
                               void (*on_output)(void *context), void *context);

/* Reads what has been written so far, without calling on_output. */
void capture_drain(struct capture *capture);

/* Drains the pipe and stops reading. text stays valid, and fd stays open if a writer remains. */
void capture_stop(struct capture *capture);
void capture_free(struct capture *capture);

/* Returns the index of the first stream that is truncated, or -1. */
int find_truncated_stream(const struct capture streams[STREAM_COUNT]);

/* Returns the value of the protocol's "truncated" member. */
[[nodiscard]] json_t *build_truncation_json(const char *field, size_t original_length,
                                            size_t kept_length);
