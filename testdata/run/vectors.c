// Vectors are split into what the machine has, whatever their lanes.
#include "opaque.h"

#define VECTOR(type, lanes) type __attribute__((vector_size(sizeof(type) * lanes)))

#define EXERCISE(type, lanes) \
    do { \
        VECTOR(type, lanes) a, b; \
        for (int i = 0; i < lanes; i++) a[i] = OPAQUE(i * 37 - 50), b[i] = OPAQUE(i + 1); \
        VECTOR(type, lanes) c = OPAQUE((a + b) * b - a / b); \
        __typeof__(a < b) less = OPAQUE(a < b); \
        c[OPAQUE(1)] = 99; \
        printf("%g %g %g %d %d\n", (double)c[0], (double)c[1], (double)c[OPAQUE(lanes - 1)], (int)less[0], (int)less[lanes - 1]); \
    } while (0)

int main(void) {
    EXERCISE(signed char, 16);
    EXERCISE(unsigned short, 4);
    EXERCISE(int, 2);
    EXERCISE(long long, 8);
    EXERCISE(float, 4);
    EXERCISE(double, 2);
    VECTOR(short, 4) lanes = OPAQUE(((VECTOR(short, 4)){1, 2, 3, 4}));
    printf("%llx\n", (long long)__builtin_shufflevector(lanes, lanes << 4, 7, 0, 5, 2));
}

// output: 1 99 -112 -1 -1
// output: 1 99 245 0 0
// output: 1 99 99 -1 -1
// output: 1 99 1710 -1 0
// output: 1 99 244.75 -1 0
// output: 1 99 99 -1 -1
// output: 40000100200003
