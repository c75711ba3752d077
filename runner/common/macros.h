/* Macros for every part of the runner. */
#pragma once

#define ARRAY_SIZE(array) (sizeof(array) / sizeof *(array))
