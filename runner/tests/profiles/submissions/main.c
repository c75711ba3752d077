/* The last argument selects the behaviour, as in the other submissions. Valid as C and as C++. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *volatile allocation;

static int recurse(int depth)
{
    volatile int frame = depth;

    return depth ? recurse(depth - 1) + (frame > 0) : 0;
}

static void allocate(size_t size)
{
#ifdef __cplusplus
    allocation = new char[size];
#else
    allocation = malloc(size);
#endif
    for (size_t i = 0; i < size; i += 4096)
        allocation[i] = 1;
}

int main(int argc, char **argv)
{
    const char *mode = argv[argc - 1];

    while (strcmp(mode, "grow") == 0)
        allocate(1 << 20);
    if (strcmp(mode, "huge") == 0)
        allocate((size_t)1 << 42);
    while (strcmp(mode, "spin") == 0)
        allocation = NULL;
    while (strcmp(mode, "flood") == 0)
        printf("%1000d\n", 1);
    assert(strcmp(mode, "crash") != 0);
    printf("%d\n", recurse(100000));
    return 0;
}
