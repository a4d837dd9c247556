// Objects, spill slots and stack arguments lie further from the frame pointer than 13 bits reach.
#include <string.h>

#include "opaque.h"

APART static void fill(void *bytes, int value, size_t count) { memset(bytes, value, OPAQUE(count)); }

APART static long last_two(long a, long b, long c, long d, long e, long f, long g, long h) {
    return OPAQUE(a + b + c + d + e + f) * 0 + g * h;
}

#define FRAME(bytes) \
    APART static double frame_##bytes(long a, long b, long c, long d, long e, long f, long g, double x) { \
        char first[bytes], second[bytes]; \
        double y = x * 3, z = x + 1; \
        fill(first, 1, bytes); \
        fill(second, 2, bytes); \
        long product = last_two(a, b, c, d, e, f, g, first[0] + first[bytes - 1] + second[bytes - 1]); \
        return product + y * z + second[0]; \
    }
FRAME(1900) FRAME(2048) FRAME(3100) FRAME(70000) FRAME(2000000)

APART static int leaf(int index) {
    volatile int cells[5000];
    cells[0] = 1, cells[4999] = 2, cells[index] = 4;
    return cells[0] + cells[4999] + cells[index];
}

int main(void) {
    double (*volatile frames[])(long, long, long, long, long, long, long, double) = {
        frame_1900, frame_2048, frame_3100, frame_70000, frame_2000000};
    for (int i = 0; i < 5; i++) printf("%g\n", frames[i](1, 2, 3, 4, 5, 6, 7 + i, 0.5));
    printf("%d\n", leaf(OPAQUE(2500)));
}

// output: 32.25
// output: 36.25
// output: 40.25
// output: 44.25
// output: 48.25
// output: 7
