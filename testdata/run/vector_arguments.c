// A vector of up to 16 bytes is passed, and one of up to 32 returned, as a float of its size would be.
// companion: vector_arguments.c
#include <stdarg.h>

#include "both_ways.h"

#define VECTOR(name, lane, lanes) typedef lane name __attribute__((vector_size(lanes * sizeof(lane))))
VECTOR(c1, signed char, 1);
VECTOR(c2, signed char, 2);
VECTOR(s2, short, 2);
VECTOR(f1, float, 1);
VECTOR(c8, signed char, 8);
VECTOR(f2, float, 2);
VECTOR(i4, int, 4);
VECTOR(d2, double, 2);
VECTOR(i8, int, 8);
VECTOR(d8, double, 8);

#define SUM(type) FUNCTION(type, sum_##type, int n, type a, type b) { return n ? a + b : a; }
SUM(c1) SUM(c2) SUM(s2) SUM(f1) SUM(c8) SUM(f2) SUM(i4) SUM(d2) SUM(i8) SUM(d8)

FUNCTION(void, late, i4 a, i4 b, i4 c, i4 d, i4 e, i4 f, i4 g, d2 h, c2 i, s2 j, f1 k, i4 l, f2 m) {
    printf("%d %g %d %d %g %d %g\n", (a + b + c + d + e + f + g)[3], h[1], i[0], j[1], k[0], l[2], m[0]);
}

FUNCTION(void, variadic, int n, ...) {
    va_list list;
    va_start(list, n);
    while (n--) {
        i4 a = va_arg(list, i4);
        s2 b = va_arg(list, s2);
        f2 c = va_arg(list, f2);
        f1 d = va_arg(list, f1);
        printf("%d %d %g %g\n", a[1], b[0], c[1], d[0]);
    }
}

EXERCISE {
    c1 a = THERE(sum_c1)(1, (c1){1}, (c1){-3});
    c2 b = THERE(sum_c2)(1, (c2){1, 2}, (c2){-3, 5});
    s2 c = THERE(sum_s2)(1, (s2){300, -2}, (s2){4, -500});
    f1 d = THERE(sum_f1)(1, (f1){1.5f}, (f1){2});
    c8 e = THERE(sum_c8)(1, (c8){1, 2, 3, 4, 5, 6, 7, 8}, (c8){10, 0, 0, 0, 0, 0, 0, 20});
    f2 f = THERE(sum_f2)(1, (f2){1, 2}, (f2){.25f, .5f});
    i4 g = THERE(sum_i4)(1, (i4){1, 2, 3, 4}, (i4){-10, 20, -30, 40});
    d2 h = THERE(sum_d2)(1, (d2){1, 2}, (d2){.25, .5});
    i8 i = THERE(sum_i8)(1, (i8){1, 2, 3, 4, 5, 6, 7, 8}, (i8){10, 0, 0, 0, 0, 0, 0, 20});
    d8 j = THERE(sum_d8)(1, (d8){1, 2, 3, 4, 5, 6, 7, 8}, (d8){10, 0, 0, 0, 0, 0, 0, 20});
    printf("%d, %d %d, %d %d, %g, %d %d, %g %g\n", a[0], b[0], b[1], c[0], c[1], d[0], e[0], e[7], f[0], f[1]);
    printf("%d %d, %g %g, %d %d %d, %g %g\n", g[0], g[3], h[0], h[1], i[0], i[4], i[7], j[0], j[7]);
    THERE(late)(g, g, g, g, g, g, g, h, b, c, d, g, f);
    THERE(variadic)(2, g, c, f, d, g, c, f, d);
}

// output: -2, -2 7, 304 -502, 3.5, 11 28, 1.25 2.5
// output: -9 44, 1.25 2.5, 11 5 28, 11 28
// output: 308 2.5 -2 -502 3.5 -27 1.25
// output: 22 304 2.5 3.5
// output: 22 304 2.5 3.5
// output: -2, -2 7, 304 -502, 3.5, 11 28, 1.25 2.5
// output: -9 44, 1.25 2.5, 11 5 28, 11 28
// output: 308 2.5 -2 -502 3.5 -27 1.25
// output: 22 304 2.5 3.5
// output: 22 304 2.5 3.5
