// Carries, shifts and comparisons across the two halves of a 128-bit integer.
// only: 64-bit
#include "opaque.h"

typedef unsigned __int128 u128;
typedef __int128 i128;

APART static void show(u128 x) { printf("%016lx%016lx\n", (long)(x >> 64), (long)x); }

int main(void) {
    u128 a = OPAQUE((u128)0xfedcba9876543210 << 64 | 0xffffffff00000001), b = OPAQUE((u128)3 << 64 | 0xffffffffUL);
    show(a + b), show(b - a), show(a * b), show(-a), show(a / b), show((i128)a % (i128)b);
    show((u128)OPAQUE(~0UL) * OPAQUE(~1UL)), show((i128)OPAQUE(-3L) * OPAQUE(1L << 62));
    u128 mixed = 0;
    for (int by = 0; by < 128; by++) mixed = mixed * 3 + (a << OPAQUE(by)) + (a >> OPAQUE(by)) * 5 + ((i128)a >> OPAQUE(by));
    show(mixed);
    u128 next = OPAQUE(a + 1);
    printf("%d %d %d %d %d\n", a < b, (i128)a < (i128)b, a == next, a < next, (i128)next <= (i128)a);
    printf("%g %g\n", (double)a, (float)(i128)a);
    show((i128)OPAQUE(-1e25));
}

// output: fedcba98765432140000000000000000
// output: 0123456789abcdf200000001fffffffe
// output: 7777777589abcdf100000001ffffffff
// output: 0123456789abcdef00000000ffffffff
// output: 000000000000000054f43e32b5caa69f
// output: fffffffffffffffe82b7d0757ce71868
// output: fffffffffffffffd0000000000000002
// output: ffffffffffffffff4000000000000000
// output: c7c18c40e0921431d0610b4c9b7e061d
// output: 0 1 0 1 0
// output: 3.3877e+38 -1.51237e+36
// output: fffffffffff7ba6ae9ebfeb780000000
