/* The directory layouts of toolchains. An installation is identified by the NAME of its program
 * PREFIX/bin/NAME and by a marker file below PREFIX. */
#pragma once

#include "common/path.h"

enum layout_kind {
    LAYOUT_PYTHON,
    LAYOUT_VENV,
    LAYOUT_JDK,
    LAYOUT_NODE,
    LAYOUT_GO,
    LAYOUT_RUST,
    LAYOUT_C,
};

struct installation {
    enum layout_kind kind;
    char prefix[PATH_MAX]; /* without symbolic links; empty for "/" */
};

/* Whether name is that of a compiler or interpreter, with an optional target triple and version.
 * A name such as "python-deploy" is not, because it may be a private script. */
bool layout_is_tool_name(const char *name);

/* Identifies any installation except a virtual environment. program_path must be resolved. */
[[nodiscard]] bool layout_detect(const char *program_path, struct installation *installation);

/* Identifies a virtual environment. program_path must not be resolved, because Python locates the
 * environment from the path by which it was executed. */
[[nodiscard]] bool layout_detect_venv(const char *program_path, struct installation *venv);

/* Identifies the base installation from the "home" setting in the pyvenv.cfg of venv, which is the
 * only reference to it if the interpreter is a copy. Always stores that file's path in config_path,
 * so that the caller can decide whether to trust it. */
[[nodiscard]] bool layout_detect_venv_base(const struct installation *venv,
                                           char config_path[PATH_MAX], struct installation *base);

/* Adds the paths that the installation's program needs and, if with_tools is true, those that its
 * other tools need. Never adds the prefix itself, which may be a home or project directory, or a
 * path that resolves outside the prefix. */
void layout_list_paths(const struct installation *installation, bool with_tools,
                       struct string_list *paths);
