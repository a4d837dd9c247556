// Six integers travel in registers and the rest on the stack. The sender widens narrow ones.
// companion: integer_arguments.c
#include "both_ways.h"

FUNCTION(long, ten, long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
    return a + 10 * (b + 10 * (c + 10 * (d + 10 * (e + 10 * (f + 10 * (g + 10 * (h + 10 * (i + 10 * j))))))));
}

FUNCTION(void, narrow, signed char a, unsigned char b, short c, unsigned short d, int e, unsigned f,
         signed char g, unsigned char h, short i, unsigned short j, int k, unsigned l, _Bool m) {
    printf("%ld %ld %ld %ld %ld %ld / ", (long)a, (long)b, (long)c, (long)d, (long)e, (long)f);
    printf("%ld %ld %ld %ld %ld %ld %d\n", (long)g, (long)h, (long)i, (long)j, (long)k, (long)l, m);
}

FUNCTION(signed char, low_byte, long x) { return x; }
FUNCTION(unsigned short, low_half, long x) { return x; }
FUNCTION(int, low_word, long x) { return x; }
FUNCTION(unsigned, low_unsigned, long x) { return x; }

FUNCTION(long, rotated, long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
    return THERE(ten)(j, a, b, c, d, e, f, g, h, i);
}

EXERCISE {
    volatile long bits = 0x123456789abcdef0;
    long x = bits;
    printf("%ld %ld\n", THERE(ten)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9), THERE(rotated)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
    THERE(narrow)(x, x, x, x, x, x, x, x, x, x, x, x, x);
    printf("%ld %ld ", (long)THERE(low_byte)(x), (long)THERE(low_half)(x));
    printf("%ld %ld\n", (long)THERE(low_word)(x), (long)THERE(low_unsigned)(x));
}

// output: 9876543210 8765432109
// output: -16 240 -8464 57072 -1698898192 2596069104 / -16 240 -8464 57072 -1698898192 2596069104 1
// output: -16 57072 -1698898192 2596069104
// output: 9876543210 8765432109
// output: -16 240 -8464 57072 -1698898192 2596069104 / -16 240 -8464 57072 -1698898192 2596069104 1
// output: -16 57072 -1698898192 2596069104
