/* The option table. It defines the command-line options, the keys of a batch request, and the
 * output of --help. */
#pragma once

#include <stddef.h>

/* Where an option is accepted. */
enum [[clang::flag_enum]] option_scope {
    SCOPE_RUN = 1 << 0,
    SCOPE_BATCH = 1 << 1,         /* on the command line of batch */
    SCOPE_BATCH_REQUEST = 1 << 2, /* as a key of a batch request */
    SCOPE_SUBMISSION = 1 << 3,    /* of interact, before --interactor */
    SCOPE_INTERACTOR = 1 << 4,    /* of interact, after --interactor */
    SCOPE_DOCTOR = 1 << 5,
    SCOPE_PROFILE_SHOW = 1 << 6,
    SCOPE_PROFILE_EXPORT = 1 << 7,
    SCOPE_HELP_ONLY = 1 << 8, /* a command whose only option is --help */
};

/* Selects the parser in apply_option_value. */
enum option_type {
    /* These set the member of struct job at job_offset. */
    OPTION_FLAG,     /* bool */
    OPTION_STRING,   /* const char * */
    OPTION_DURATION, /* uint64_t, a limit */
    OPTION_SIZE,     /* uint64_t, a limit */
    OPTION_COUNT,    /* uint64_t, a limit */
    OPTION_INTEGER,  /* int */
    OPTION_LOG_LEVEL,
    /* These are repeatable, and each adds to a fixed member. */
    OPTION_ENV,
    OPTION_READ_ONLY_PATH,
    OPTION_WRITABLE_PATH,
    OPTION_COPY_IN,
    OPTION_COPY_OUT,
    OPTION_LAYERS,
};

struct option_spec {
    /* Arrays, not pointers: a static PIE relocates every pointer at each start. */
    char name[12];
    char placeholder[16]; /* the value's name in --help; empty for a flag */
    char description[60];
    unsigned scopes; /* a mask of enum option_scope */
    enum option_type type;
    size_t job_offset;
};

static inline bool is_repeatable_option(const struct option_spec *option)
{
    return option->type >= OPTION_ENV;
}

/* Returns the option named by the first length bytes of name, or nullptr. Case is ignored, and '_'
 * matches '-'. scope only selects between options of one name: the caller checks option->scopes. */
const struct option_spec *find_option(const char *name, size_t length, enum option_scope scope);

/* Prints usage and the options of scope. Returns an exit status. */
[[nodiscard]] int print_help(const char *usage, enum option_scope scope);
