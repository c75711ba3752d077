#include "profile/discovery/layout.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/macros.h"
#include "profile/discovery/files.h"

/* Each member is a list of glob patterns that ends with an empty string. The table contains no
 * pointers, because a static PIE relocates each one at startup. */
static const struct layout {
    char program_names[12][12];
    char markers[4][24]; /* at least one must exist */
    char runtime_paths[8][16];
    char tool_paths[4][12]; /* needed only by the other tools of the installation */
} layouts[] = {
    [LAYOUT_PYTHON] = {.program_names = {"python*", "pypy*"},
                       .markers = {"lib/python*/os.py", "lib64/python*/os.py", "lib/pypy*/os.py"},
                       .runtime_paths = {"lib", "lib64", "share/zoneinfo", "share/terminfo",
                                         "ssl/openssl.cnf"},
                       .tool_paths = {"bin", "include"}},
    [LAYOUT_VENV] = {.program_names = {"python*", "pypy*"},
                     .markers = {"pyvenv.cfg"},
                     .runtime_paths = {"bin", "lib", "lib64", "share", "pyvenv.cfg"}},
    [LAYOUT_JDK] = {.program_names = {"java", "javac", "jar"},
                    .markers = {"lib/modules", "lib/rt.jar", "jre/lib/rt.jar"},
                    .runtime_paths = {"bin", "lib", "conf", "release", "jre"},
                    .tool_paths = {"include", "jmods"}},
    [LAYOUT_NODE] = {.program_names = {"node", "nodejs"},
                     .markers = {"include/node/node.h", "lib/node_modules"},
                     .runtime_paths = {"lib", "share/icu"},
                     .tool_paths = {"bin", "include"}},
    [LAYOUT_GO] = {.program_names = {"go"},
                   .markers = {"pkg/tool"},
                   .runtime_paths = {"bin", "pkg", "src", "lib", "go.env", "VERSION"}},
    [LAYOUT_RUST] = {.program_names = {"rustc"},
                     .markers = {"lib/rustlib"},
                     .runtime_paths = {"lib", "libexec"},
                     .tool_paths = {"bin"}},
    /* A directory named after a target triple contains the assembler, linker and sysroot. */
    [LAYOUT_C] = {.program_names = {"gcc*", "g++*", "cc", "c++", "clang*", "*-gcc*", "*-g++*",
                                    "*-cc", "*-c++"},
                  .markers = {"lib/gcc", "lib64/gcc", "lib/clang"},
                  .runtime_paths = {"bin", "include", "lib", "lib64", "libexec", "*-linux-gnu*",
                                    "*-linux-musl*"}},
};

static bool has_program_name(const struct layout *layout, const char *name)
{
    for (size_t i = 0; *layout->program_names[i]; i++)
        if (fnmatch(layout->program_names[i], name, 0) == 0)
            return true;
    return false;
}

bool layout_is_tool_name(const char *name)
{
    static constexpr char TOOL_NAMES[][8] = {"python", "pypy",  "java",   "node", "nodejs",
                                             "go",     "rustc", "gcc",    "g++",  "cc",
                                             "c++",    "clang", "clang++"};
    const char *triple = strstr(name, "-linux-");
    const char *end_of_triple = triple ? strchr(triple + strlen("-linux-"), '-') : nullptr;

    name = end_of_triple ? end_of_triple + 1 : name;
    for (size_t i = 0; i < ARRAY_SIZE(TOOL_NAMES); i++) {
        if (strncmp(name, TOOL_NAMES[i], strlen(TOOL_NAMES[i])) != 0)
            continue;
        const char *version = name + strlen(TOOL_NAMES[i]);
        if (!version[strspn(version, "0123456789.-")])
            return true;
    }
    return false;
}

static bool detect_layout_kind(enum layout_kind kind, const char *program_path,
                               struct installation *installation)
{
    const struct layout *layout = &layouts[kind];
    char marker_path[PATH_MAX];

    installation->kind = kind;
    if (!has_program_name(layout, basename(program_path)) ||
        !file_get_prefix(installation->prefix, program_path, "bin"))
        return false;
    for (size_t i = 0; *layout->markers[i]; i++)
        if (file_find_latest(marker_path, installation->prefix, layout->markers[i]))
            return true;
    return false;
}

bool layout_detect(const char *program_path, struct installation *installation)
{
    for (size_t kind = 0; kind < ARRAY_SIZE(layouts); kind++)
        if (kind != LAYOUT_VENV && detect_layout_kind(kind, program_path, installation))
            return true;
    return false;
}

bool layout_detect_venv(const char *program_path, struct installation *venv)
{
    struct installation unresolved;

    venv->kind = LAYOUT_VENV;
    return detect_layout_kind(LAYOUT_VENV, program_path, &unresolved) &&
           realpath(unresolved.prefix, venv->prefix);
}

bool layout_detect_venv_base(const struct installation *venv, char config_path[PATH_MAX],
                             struct installation *base)
{
    char home[PATH_MAX];
    char path[PATH_MAX];

    return path_format(config_path, "%s/pyvenv.cfg", venv->prefix) &&
           file_read_setting(path, config_path, "home") && realpath(path, home) &&
           path_format(path, "%s/python", home) && layout_detect(path, base);
}

/* Whether path, which starts with prefix, also resolves to a path strictly below prefix. */
static bool is_resolved_below(const char *path, const char *prefix)
{
    struct stat metadata;
    char resolved_path[PATH_MAX];

    if (lstat(path, &metadata) < 0)
        return false;
    /* A direct child that is not a symbolic link needs no realpath call. */
    if (!S_ISLNK(metadata.st_mode) && !strchr(path + strlen(prefix) + 1, '/'))
        return true;
    return realpath(path, resolved_path) && path_is_within(resolved_path, prefix) &&
           strcmp(resolved_path, prefix) != 0;
}

static void add_matching_paths(const char *prefix, const char *pattern, struct string_list *paths)
{
    STRING_LIST_CLEANUP struct string_list matches = {};

    file_find_all(&matches, prefix, pattern);
    paths->out_of_memory |= matches.out_of_memory;
    for (size_t i = 0; i < matches.count; i++)
        if (is_resolved_below(matches.items[i], prefix))
            string_list_add(paths, matches.items[i]);
}

void layout_list_paths(const struct installation *installation, bool with_tools,
                       struct string_list *paths)
{
    const struct layout *layout = &layouts[installation->kind];

    for (size_t i = 0; *layout->runtime_paths[i]; i++)
        add_matching_paths(installation->prefix, layout->runtime_paths[i], paths);
    for (size_t i = 0; with_tools && *layout->tool_paths[i]; i++)
        add_matching_paths(installation->prefix, layout->tool_paths[i], paths);
}
