/* Reads the dynamic linking information of a 64-bit ELF file, which may be untrusted. */
#pragma once

#include <stdint.h>

#include "common/string_list.h"

struct elf_file {
    uint64_t image_bytes; /* the total memory size of the PT_LOAD segments */
    bool has_interpreter;
    struct string_list soname;   /* DT_SONAME: at most one item */
    struct string_list needed;   /* DT_NEEDED */
    struct string_list run_path; /* DT_RUNPATH if present, else DT_RPATH */
    /* run_path is DT_RPATH, which precedes LD_LIBRARY_PATH and also applies to dependencies. */
    bool uses_rpath;
};

/* Returns false unless path is a regular ELF file for this architecture. The caller must free file
 * in both cases. */
[[nodiscard]] bool elf_file_read(struct elf_file *file, const char *path);
void elf_file_free(struct elf_file *file);

/* Whether the library at library_path lacks a symbol version that the file at dependent_path
 * requires from library_name. */
bool elf_is_version_missing(const char *dependent_path, const char *library_name,
                            const char *library_path);
