// A union returns in integer registers, even if clang lays it out as a float. A structure does not.
// companion: union_results.c
#include "both_ways.h"

union number { double real; long long bits; };
union quad { long double real; int bits; };
struct real { double real; };

FUNCTION(union number, number, int n) { return (union number){n + 0.5}; }
FUNCTION(union quad, quad, int n) { return (union quad){n + 0.25L}; }
FUNCTION(struct real, real, int n) { return (struct real){n + 0.75}; }
FUNCTION(union number, forward, int n) { return THERE(number)(n + 1); }

EXERCISE {
    printf("%g %Lg %g %g\n", THERE(number)(1).real, THERE(quad)(2).real, THERE(real)(3).real, THERE(forward)(3).real);
}

// output: 1.5 2.25 3.75 4.5
// output: 1.5 2.25 3.75 4.5
