// Six integers travel in registers and the rest on the stack. The sender widens narrow ones.
// companion: integer_arguments.c
#include "both_ways.h"

typedef long long wide;

FUNCTION(wide, ten, wide a, wide b, wide c, wide d, wide e, wide f, wide g, wide h, wide i, wide j) {
    return a + 10 * (b + 10 * (c + 10 * (d + 10 * (e + 10 * (f + 10 * (g + 10 * (h + 10 * (i + 10 * j))))))));
}

FUNCTION(void, narrow, signed char a, unsigned char b, short c, unsigned short d, int e, unsigned f,
         signed char g, unsigned char h, short i, unsigned short j, int k, unsigned l, _Bool m) {
    printf("%lld %lld %lld %lld %lld %lld / ", (wide)a, (wide)b, (wide)c, (wide)d, (wide)e, (wide)f);
    printf("%lld %lld %lld %lld %lld %lld %d\n", (wide)g, (wide)h, (wide)i, (wide)j, (wide)k, (wide)l, m);
}

FUNCTION(signed char, low_byte, wide x) { return x; }
FUNCTION(unsigned short, low_half, wide x) { return x; }
FUNCTION(int, low_word, wide x) { return x; }
FUNCTION(unsigned, low_unsigned, wide x) { return x; }

FUNCTION(wide, rotated, wide a, wide b, wide c, wide d, wide e, wide f, wide g, wide h, wide i, wide j) {
    return THERE(ten)(j, a, b, c, d, e, f, g, h, i);
}

EXERCISE {
    volatile wide bits = 0x123456789abcdef0;
    wide x = bits;
    printf("%lld %lld\n", THERE(ten)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9), THERE(rotated)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
    THERE(narrow)(x, x, x, x, x, x, x, x, x, x, x, x, x);
    printf("%lld %lld ", (wide)THERE(low_byte)(x), (wide)THERE(low_half)(x));
    printf("%lld %lld\n", (wide)THERE(low_word)(x), (wide)THERE(low_unsigned)(x));
}

// output: 9876543210 8765432109
// output: -16 240 -8464 57072 -1698898192 2596069104 / -16 240 -8464 57072 -1698898192 2596069104 1
// output: -16 57072 -1698898192 2596069104
// output: 9876543210 8765432109
// output: -16 240 -8464 57072 -1698898192 2596069104 / -16 240 -8464 57072 -1698898192 2596069104 1
// output: -16 57072 -1698898192 2596069104
