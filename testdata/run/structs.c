// Up to 16 bytes of a structure are passed in registers and up to 32 are returned in them, with float
// members in float registers. Larger ones travel by reference.
// companion: structs.c
#include "both_ways.h"

struct bytes { char a, b, c; };
struct floats { float a, b; };
struct float_int { float a; int b; };
struct int_float { int a; float b; };
struct double_long { double a; long b; };
struct four { long a; double b; float c, d; long e; };
struct large { long a[9]; };

FUNCTION(struct bytes, reversed, struct bytes s) { return (struct bytes){s.c, s.b, s.a}; }
FUNCTION(struct floats, exchanged, int n, struct floats s) { return (struct floats){s.b + n, s.a}; }
FUNCTION(struct int_float, turned, struct float_int s) { return (struct int_float){s.b, s.a}; }

FUNCTION(struct four, joined, struct double_long s, struct floats t, struct int_float u) {
    return (struct four){s.b, s.a, t.b, u.b, u.a};
}

FUNCTION(void, late, long a, long b, long c, long d, long e, struct double_long s, struct float_int t,
         struct bytes u) {
    printf("%ld %g %ld %g %d %c\n", a + b + c + d + e, s.a, s.b, t.a, t.b, u.c);
}

FUNCTION(struct large, doubled, struct large s) {
    for (int i = 0; i < 9; i++) s.a[i] *= 2;
    return s;
}

FUNCTION(_Complex double, conjugate, _Complex double z) { return ~z; }

EXERCISE {
    struct bytes b = THERE(reversed)((struct bytes){'x', 'y', 'z'});
    struct floats f = THERE(exchanged)(10, (struct floats){1.5f, 2.5f});
    struct int_float t = THERE(turned)((struct float_int){3.5f, -4});
    printf("%c%c%c %g %g %d %g\n", b.a, b.b, b.c, f.a, f.b, t.a, t.b);
    struct four j = THERE(joined)((struct double_long){5.5, 6}, f, t);
    printf("%ld %g %g %g %ld\n", j.a, j.b, j.c, j.d, j.e);
    THERE(late)(1, 2, 3, 4, 5, (struct double_long){6.5, 7}, (struct float_int){8.5f, 9}, b);
    struct large before = {{1, 2, 3, 4, 5, 6, 7, 8, 9}}, after = THERE(doubled)(before);
    _Complex double z = THERE(conjugate)(__builtin_complex(1.0, 2.0));
    printf("%ld %ld %ld %g %g\n", before.a[8], after.a[0], after.a[8], __real__ z, __imag__ z);
}

// output: zyx 12.5 1.5 -4 3.5
// output: 6 5.5 1.5 3.5 -4
// output: 15 6.5 7 8.5 9 x
// output: 9 2 18 1 -2
// output: zyx 12.5 1.5 -4 3.5
// output: 6 5.5 1.5 3.5 -4
// output: 15 6.5 7 8.5 9 x
// output: 9 2 18 1 -2
