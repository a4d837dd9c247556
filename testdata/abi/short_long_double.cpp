// An 8-byte `long double` travels as a `double`, in every kind of call. Structures and pointers to member
// functions, which look like it and like complex integers in clang's IR, still travel in memory.
#include <stdarg.h>

#include "both_ways.h"

static_assert(sizeof(long double) == 8);

struct Real { double x; };
struct Long { long double x; };
struct Pair { short a, b; };

struct First { virtual ~First() {} int unused = 0; };
struct Second {
    virtual long double scale(long double x) = 0;
    virtual long double sum(int count, ...) = 0;
};

namespace {
// Calls through `Second` pass through thunks.
struct Both : First, Second {
    long double factor = 3;
    long double scale(long double x) override { return x * factor; }
    long double sum(int count, ...) override {
        va_list rest;
        va_start(rest, count);
        long double total = factor;
        while (count--) total += va_arg(rest, long double);
        return total;
    }
};
}

// With an 8-byte `long double`, these are glibc's routines for `double`.
extern "C" long double sqrtl(long double) __asm__("sqrt");
extern "C" long double strtold(const char *, char **) __asm__("strtod");

using Method = long double (Second::*)(long double);

FUNCTION(long double, add, int a, long double b, Real c, Long d, long double e) { return a + b + c.x + d.x + e; }
FUNCTION(Real, real, long double x) { return {double(x)}; }
FUNCTION(Long, wrap, double x) { return {x}; }
FUNCTION(Pair, swap, Pair pair) { return {pair.b, pair.a}; }
FUNCTION(_Complex short, twice, _Complex short z) { return z + z; }
FUNCTION(_Complex long double, square, _Complex long double z) { return z * z; }
FUNCTION(Second *, object, void) { return new Both; }
FUNCTION(Method, same, Method method) { return method; }

FUNCTION(long double, checked, long double x) {
    if (x < 0) throw x;
    return x;
}

FUNCTION(long double, forward, long double x) {
#ifdef __clang__
    [[clang::musttail]]
#endif
    return THERE(checked)(x + 1);
}

FUNCTION(_Complex short, again, _Complex short z) {
#ifdef __clang__
    [[clang::musttail]]
#endif
    return THERE(twice)(z);
}

static void show(double x) { printf(" %g", x); }

EXERCISE {
    volatile long double four = 4, infinity = __builtin_infl();
    printf("got");
    show(THERE(add)(1, 2, {3}, {4}, 0.5));
    show(THERE(real)(1.5).x + THERE(wrap)(2).x);
    show(THERE(swap)({1, -2}).a);
    show(sqrtl(four) + strtold("0.25", nullptr));
    Second *object = THERE(object)();
    show((object->*THERE(same)(&Second::scale))(1.5));
    show(object->sum(4, 1.0L, 2.0L, 3.0L, 0.5L));
    show(THERE(forward)(1.5));
    long double total = 0;
    try {
        for (int n = 2;; n--) total += THERE(checked)(n);
    } catch (long double thrown) {
        show(total + thrown / 2);
    }
    _Complex long double z = {1, 2};
    show(__imag__ THERE(square)(z));
    // This product is a NaN at first, and so goes to libgcc.
    __real__ z = __imag__ z = infinity;
    show(__real__(z * (_Complex long double){four, 0}));
    try {
        _Complex short small = THERE(again)((_Complex short){-3, 4});
        printf(" %d %d\n", __real__ small, __imag__ small);
    } catch (...) {
    }
}

// output: got 10.5 3.5 -2 2.25 4.5 9.5 2.5 2.5 4 inf -6 8
// output: got 10.5 3.5 -2 2.25 4.5 9.5 2.5 2.5 4 inf -6 8
