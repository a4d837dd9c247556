// Comparisons with NaN, conversions at the edges of the unsigned types, and long double's library routines.
#include <math.h>

#include "opaque.h"

#define EXERCISE(type) \
    do { \
        type values[] = {1, 2, NAN}; \
        for (int i = 0; i < 9; i++) { \
            type a = OPAQUE(values[i / 3]), b = OPAQUE(values[i % 3]); \
            int tests = (a == b) | (a != b) << 1 | (a < b) << 2 | (a <= b) << 3 | !(a > b) << 4 | !(a >= b) << 5; \
            printf("%x%c ", tests, isunordered(a, b) ? 'u' : islessgreater(a, b) ? 'd' : 'e'); \
        } \
        type x = OPAQUE((type)-2.75), y = OPAQUE((type)0.5); \
        printf("\n%g %g %g %g %g ", (double)(x + y), (double)(x - y), (double)(x * y), (double)(x / y), (double)-x); \
        printf("%g %d %lld ", (double)(OPAQUE(1) ? x : y), (int)x, (long long)(x * 0x1p40f)); \
        printf("%x %llx\n", (unsigned)OPAQUE((type)0x1.8p31), (unsigned long long)OPAQUE((type)0x1.8p63)); \
        printf("%La %La ", (long double)(type)OPAQUE(0xffffffffu), (long double)(type)OPAQUE(0x8000008000000401ull)); \
        printf("%La %La\n", (long double)(type)OPAQUE(-7), (long double)(type)OPAQUE(-0x7000000000000001l)); \
    } while (0)

int main(void) {
    EXERCISE(float);
    EXERCISE(double);
    EXERCISE(long double);
    printf("%g %g %g %g\n", sqrt(OPAQUE(6.25)), fabs(OPAQUE(-0.0)), copysign(OPAQUE(3.0), OPAQUE(-0.0)), fmod(OPAQUE(7.5), 2));
    printf("%g %g %Lg %d\n", floor(OPAQUE(-1.5)), fmax(OPAQUE((double)NAN), 2), fabsl(OPAQUE(-4.0L)), !!isinf(OPAQUE(1e308) * 10));
}

// output: 19e 3ed 32u 2d 19e 32u 32u 32u 32u 
// output: -2.25 -3.25 -1.375 -5.5 2.75 -2.75 -2 -3023656976384 c0000000 c000000000000000
// output: 0x1p+32 0x1.000002p+63 -0x1.cp+2 -0x1.cp+62
// output: 19e 3ed 32u 2d 19e 32u 32u 32u 32u 
// output: -2.25 -3.25 -1.375 -5.5 2.75 -2.75 -2 -3023656976384 c0000000 c000000000000000
// output: 0x1.fffffffep+31 0x1.0000010000001p+63 -0x1.cp+2 -0x1.cp+62
// output: 19e 3ed 32u 2d 19e 32u 32u 32u 32u 
// output: -2.25 -3.25 -1.375 -5.5 2.75 -2.75 -2 -3023656976384 c0000000 c000000000000000
// output: 0x1.fffffffep+31 0x1.0000010000000802p+63 -0x1.cp+2 -0x1.c000000000000004p+62
// output: 2.5 0 -3 1.5
// output: -2 2 4 1
