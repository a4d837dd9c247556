// The same work compiled for speed, for size and for the least size, which choose different instructions.
#include <string.h>

#include "opaque.h"

struct record { long words[7]; };

#define WORK(name, attributes) \
    APART attributes static unsigned long long name(int n, struct record *to, const struct record *from) { \
        unsigned long long sum = n * 24 + n / 7 * 100 + n % 8 + (unsigned)n / 10 + __builtin_bswap32(n); \
        struct record cleared; \
        memset(&cleared, 0, sizeof cleared), *to = *from; \
        if (n & 1) sum += strlen(OPAQUE((const char *)"odd")) + 0x123456; \
        if (n & 2) sum ^= strlen(OPAQUE((const char *)"odd")) * 0x123456; \
        sum += n < 0 ? to->words[1] : 0; \
        /* Each variable takes the value of the one before it. */ \
        unsigned a = n, b = 2, c = 3, d = 4, e = 5; \
        for (int i = 0; i < (n & 15); i++) { \
            unsigned next = (a ^ e) * 10 + (b & c) + d + to->words[i % 7]; \
            e = d, d = c, c = b, b = a, a = next; \
        } \
        return sum + a + 3 * b + 5 * c + 7 * d + 11 * e + OPAQUE(&cleared)->words[6]; \
    }

WORK(plain, __attribute__((optnone)))
WORK(fast, )
WORK(small, __attribute__((cold)))
WORK(smallest, __attribute__((minsize)))

int main(void) {
    const struct record from = {{1, -2, 3, 4, 5, 6, 7}};
    int faults = 0;
    for (int step = -40; step < 40; step++) {
        struct record to[4];
        int n = OPAQUE(step * step * step * 13 + step);
        unsigned long long expected = plain(n, to, &from);
        faults += fast(n, to + 1, &from) != expected;
        faults += small(n, to + 2, &from) != expected;
        faults += smallest(n, to + 3, &from) != expected;
        for (int i = 0; i < 4; i++) faults += memcmp(to + i, &from, sizeof from) != 0;
    }
    printf("%d\n", faults);
}

// output: 0
