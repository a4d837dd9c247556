// clang miscounts the slots after a float or a quad, and then pads a structure that needs no padding.
// only: 64-bit
// companion: variadic_aligned_structs.c
#include <stdarg.h>

#include "both_ways.h"

struct quad { long double x; };
struct wide { __int128 x; };
struct mixed { _Alignas(16) float x; double y; };
struct empty {};

// Each letter names the next argument's type.
FUNCTION(void, show, float first, const char *types, ...) {
    va_list rest;
    va_start(rest, types);
    printf("%g", first);
    for (; *types; types++) {
        if (*types == 'i') printf(" %d", va_arg(rest, int));
        if (*types == 'l') printf(" %Lg", va_arg(rest, long double));
        if (*types == 'q') printf(" %Lg", va_arg(rest, struct quad).x);
        if (*types == 'w') printf(" %d", (int)va_arg(rest, struct wide).x);
        if (*types == 'm') printf(" %g", va_arg(rest, struct mixed).y);
        if (*types == 'e') va_arg(rest, struct empty);
    }
    puts("");
}

EXERCISE {
    struct quad q = {2.5L};
    THERE(show)(1, "qi", q, 7);
    THERE(show)(2, "iqi", 6, q, 7);
    THERE(show)(3, "wi", (struct wide){5}, 7);
    THERE(show)(4, "mi", (struct mixed){1, 4.5}, 7);
    THERE(show)(5, "qilqqi", q, 6, 1.5L, q, q, 7);
    THERE(show)(6, "eii", (struct empty){}, 6, 7);
}

// output: 1 2.5 7
// output: 2 6 2.5 7
// output: 3 5 7
// output: 4 4.5 7
// output: 5 2.5 6 1.5 2.5 2.5 7
// output: 6 6 7
// output: 1 2.5 7
// output: 2 6 2.5 7
// output: 3 5 7
// output: 4 4.5 7
// output: 5 2.5 6 1.5 2.5 2.5 7
// output: 6 6 7
