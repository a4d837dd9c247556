// Each argument has a positional slot: a float takes its right half, a long double an aligned pair, and
// the stack takes floats from the seventeenth slot on.
// companion: float_arguments.c
#include "both_ways.h"

FUNCTION(float, singles, float a, float b, int c, float d) { return (a - b) * c + d; }

FUNCTION(double, mixed, int a, double b, long c, float d, int e, double f, int g, float h, long i, double j) {
    printf("%d %g %ld %g %d %g %d %g %ld %g\n", a, b, c, d, e, f, g, h, i, j);
    return j - h;
}

FUNCTION(void, twenty, double a, float b, double c, float d, double e, float f, double g, float h, double i,
         float j, double k, float l, double m, float n, double o, float p, double q, float r, double s, float t) {
    printf("%g %g %g %g %g %g %g %g %g %g ", a, b, c, d, e, f, g, h, i, j);
    printf("%g %g %g %g %g %g %g %g %g %g\n", k, l, m, n, o, p, q, r, s, t);
}

FUNCTION(long double, quads, int a, long double b, float c, long double d, long double e, long double f,
         long double g, int h, long double i, long double j) {
    printf("%d %Lg %g %Lg %Lg %Lg %Lg %d %Lg %Lg\n", a, b, c, d, e, f, g, h, i, j);
    return j;
}

FUNCTION(double, difference, double a, double b) { return a - b; }
FUNCTION(double, swapped, double a, double b) { return THERE(difference)(b, a); }

EXERCISE {
    printf("%g %g\n", THERE(singles)(5.5f, 1.25f, 4, 0.5f), THERE(swapped)(1, 8));
    printf("%g\n", THERE(mixed)(1, 2.5, 3, 4.5f, 5, 6.5, 7, 8.5f, 9, 10.75));
    THERE(twenty)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20);
    printf("%Lg\n", THERE(quads)(1, 2.5L, 3.5f, 4.5L, 5.5L, 6.5L, 7.5L, 8, 9.5L, 10.5L));
}

// output: 17.5 7
// output: 1 2.5 3 4.5 5 6.5 7 8.5 9 10.75
// output: 2.25
// output: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20
// output: 1 2.5 3.5 4.5 5.5 6.5 7.5 8 9.5 10.5
// output: 10.5
// output: 17.5 7
// output: 1 2.5 3 4.5 5 6.5 7 8.5 9 10.75
// output: 2.25
// output: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20
// output: 1 2.5 3.5 4.5 5.5 6.5 7.5 8 9.5 10.5
// output: 10.5
