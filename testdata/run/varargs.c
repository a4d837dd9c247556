// Variadic floats travel in integer registers, and named ones before them do not.
// companion: varargs.c
#include <stdarg.h>

#include "both_ways.h"

struct pair { long first, second; };

FUNCTION(void, list, const char *kinds, va_list arguments) {
    for (; *kinds; kinds++) {
        if (*kinds == 'i') printf("%d,", va_arg(arguments, int));
        if (*kinds == 'l') printf("%ld,", va_arg(arguments, long));
        if (*kinds == 'd') printf("%g,", va_arg(arguments, double));
        if (*kinds == 'q') printf("%Lg,", va_arg(arguments, long double));
        if (*kinds == 'p') printf("%ld,", va_arg(arguments, struct pair).second);
    }
    puts("end");
}

FUNCTION(void, show, const char *kinds, ...) {
    va_list arguments;
    va_start(arguments, kinds);
    THERE(list)(kinds, arguments);
    va_end(arguments);
}

FUNCTION(double, twice_over, double scale, float offset, int count, ...) {
    va_list first, second;
    va_start(first, count);
    va_copy(second, first);
    double sum = offset;
    for (int i = 0; i < count; i++) sum += va_arg(first, double) * scale;
    for (int i = 0; i < count; i++) sum += va_arg(second, double);
    return sum;
}

FUNCTION(long, after_seven, long a, long b, long c, long d, long e, long f, long g, ...) {
    va_list arguments;
    va_start(arguments, g);
    return a + f + g * va_arg(arguments, long);
}

EXERCISE {
    THERE(show)("");
    THERE(show)("idldidldid", -1, 2.5, -3L, 4.5, 5, 6.5, 7L, 8.5, -9, 10.5f);
    THERE(show)("qiqpq", 1.5L, 2, 3.5L, (struct pair){4, 5}, 6.5L);
    printf("%g %ld\n", THERE(twice_over)(10, 0.5f, 5, 1., 2., 3., 4., 5.), THERE(after_seven)(1, 2, 3, 4, 5, 6, 7, 100L));
}

// output: end
// output: -1,2.5,-3,4.5,5,6.5,7,8.5,-9,10.5,end
// output: 1.5,2,3.5,5,6.5,end
// output: 165.5 707
// output: end
// output: -1,2.5,-3,4.5,5,6.5,7,8.5,-9,10.5,end
// output: 1.5,2,3.5,5,6.5,end
// output: 165.5 707
