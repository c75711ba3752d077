/* Reads a count and that many integers, and prints their sum. */
#include <stdio.h>

int main(void)
{
    long long sum = 0;
    long long value = 0;
    int count = 0;

    if (scanf("%d", &count) != 1)
        return 1;
    while (count-- > 0 && scanf("%lld", &value) == 1)
        sum += value;
    printf("%lld\n", sum);
}
