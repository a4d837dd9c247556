// A branch on a register reaches 128 KB and one on condition codes 1 MB. These must reach further.
#include "opaque.h"

#define GAP(bytes) __asm__ volatile("ba,a 1f\n.skip " #bytes "\n1:")

#define SPAN(name, bytes) \
    APART static long name(long turns, int skip, double limit) { \
        long sum = 0; \
        while (turns != 0) { \
            if (skip != turns && sum < limit) { \
                GAP(bytes); \
                sum += OPAQUE(turns); \
            } \
            turns--; \
        } \
        return sum; \
    }
SPAN(near, 140000) SPAN(far, 1100000)

int main(void) {
    printf("%ld %ld\n", near(OPAQUE(9), OPAQUE(7), OPAQUE(25.0)), far(OPAQUE(9), OPAQUE(8), OPAQUE(23.0)));
    printf("%ld %ld\n", near(OPAQUE(0), 1, 1), far(OPAQUE(0), 1, 1));
}

// output: 28 27
// output: 0 0
