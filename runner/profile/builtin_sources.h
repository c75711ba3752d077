/* The YAML text of the built-in profiles, for "extends", for export, and for the generator. */
#pragma once

struct profile_source {
    const char *name;
    const char *text;
};

/* In the order of "stockade profile list". The name of the last element is nullptr. */
extern const struct profile_source builtin_sources[];
