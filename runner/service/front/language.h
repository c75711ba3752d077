/* The languages whose interpreters can be leased. */
#pragma once

enum language { LANGUAGE_PYTHON, LANGUAGE_BASH, LANGUAGE_COUNT };

static const char *const LANGUAGE_NAMES[LANGUAGE_COUNT + 1] = {"python", "bash", nullptr};
