// The float intrinsics on special values, against plain C and the maths library as GCC calls it.
// companion: intrinsic_floats.c
// output: 0 wrong of 106920
#define _GNU_SOURCE
#include <float.h>
#include <math.h>
#include <stdio.h>

// Each operation gives its result in `out`.
#ifdef COMPANION
#define BOTH(intrinsic, plain) *out++ = plain;
#define NAME(type) expected_##type
#else
#define BOTH(intrinsic, plain) *out++ = intrinsic;
#define NAME(type) got_##type
#endif

#define CLASS(x) (1 << (isnan(x) ? 1 : signbit(x) ? 5 - RANK(x) : 6 + RANK(x)))
#define RANK(x) (isinf(x) ? 3 : isnormal(x) ? 2 : x != 0)
#define IN_CLASSES(set) BOTH(__builtin_isfpclass(x, set), (CLASS(x) & set) != 0)
#define SATURATED(name, type, least, greatest) \
    BOTH(name(x), isnan(x) ? 0 : x <= (long double)least ? least : x >= (long double)greatest ? greatest : (type)x)
#define SAME(name, ...) BOTH(__builtin_elementwise_##name(__VA_ARGS__), GENERIC(name)(__VA_ARGS__))
#define GENERIC(name) _Generic(x, float: name##f, double: name, default: name##l)
#define FREXP                                                                                 \
    _Generic(x, float: __builtin_frexpf(x, &exponent), double: __builtin_frexp(x, &exponent), \
             default: __builtin_frexpl(x, &exponent))
#define ORDERED(first) (x == y ? (signbit(x) != 0) == (first) ? x : y : (x < y) == (first) ? x : y)

typedef long double quad;
// In 32-bit code clang would pass a quad to a declared intrinsic by reference.
#ifdef __arch64__
typedef quad widest;
#define WIDEST "f128"
#else
typedef double widest;
#define WIDEST "f64"
#endif

#define OPERATIONS(T, suffix)                                                                         \
    signed char to_i8_##T(T) __asm__("llvm.fptosi.sat.i8." suffix);                                   \
    int to_i32_##T(T) __asm__("llvm.fptosi.sat.i32." suffix);                                         \
    long long to_i64_##T(T) __asm__("llvm.fptosi.sat.i64." suffix);                                   \
    unsigned to_u32_##T(T) __asm__("llvm.fptoui.sat.i32." suffix);                                    \
    unsigned long long to_u64_##T(T) __asm__("llvm.fptoui.sat.i64." suffix);                          \
    T power_##T(T, int) __asm__("llvm.powi." suffix ".i32");                                          \
    T scale_##T(T, int) __asm__("llvm.ldexp." suffix ".i32");                                         \
    long long nearest_##T(T) __asm__("llvm.llround.i64." suffix);                                     \
    quad *NAME(T)(quad *out, const quad *operands, int two) {                                         \
        T x = operands[0], y = operands[1];                                                           \
        int exponent;                                                                                 \
        IN_CLASSES(3) IN_CLASSES(516) IN_CLASSES(264) IN_CLASSES(144) IN_CLASSES(96) IN_CLASSES(504)  \
        IN_CLASSES(60) IN_CLASSES(682) IN_CLASSES(341) IN_CLASSES(519) IN_CLASSES(963)                \
        SATURATED(to_i8_##T, signed char, -128, 127)                                                  \
        SATURATED(to_i32_##T, int, -0x7fffffff - 1, 0x7fffffff)                                       \
        SATURATED(to_i64_##T, long long, -0x7fffffffffffffff - 1, 0x7fffffffffffffff)                 \
        SATURATED(to_u32_##T, unsigned, 0, -1u)                                                       \
        SATURATED(to_u64_##T, unsigned long long, 0, -1ull)                                           \
        SAME(floor, x) SAME(ceil, x) SAME(trunc, x) SAME(round, x) SAME(rint, x) SAME(roundeven, x)   \
        SAME(sqrt, x) SAME(exp2, x) SAME(log10, x) SAME(sin, x) SAME(copysign, x, y) SAME(fmod, x, y) \
        SAME(pow, x, y) SAME(atan2, x, y) SAME(fma, x, y, x)                                          \
        BOTH(__builtin_elementwise_minnum(x, y) + 0, GENERIC(fmin)(x, y) + 0)                         \
        BOTH(__builtin_elementwise_maxnum(x, y) + 0, GENERIC(fmax)(x, y) + 0)                         \
        BOTH(__builtin_elementwise_minimum(x, y), isunordered(x, y) ? NAN : ORDERED(1))               \
        BOTH(__builtin_elementwise_maximum(x, y), isunordered(x, y) ? NAN : ORDERED(0))               \
        BOTH(__builtin_elementwise_minimumnum(x, y), isnan(x) ? y : isnan(y) ? x : ORDERED(1))        \
        BOTH(power_##T(x, two), x * x)                                                                \
        BOTH(scale_##T(x, -two), x / 4)                                                               \
        if (x > -1e9 && x < 1e9) {                                                                    \
            BOTH(nearest_##T(x), GENERIC(llround)(x))                                                 \
            BOTH(FREXP, GENERIC(frexp)(x, &exponent))                                                 \
            *out++ = exponent;                                                                        \
        }                                                                                             \
        return out;                                                                                   \
    }

OPERATIONS(float, "f32") OPERATIONS(double, "f64") OPERATIONS(widest, WIDEST)

#ifdef COMPANION

typedef quad *operations(quad *, const quad *, int);
operations got_float, got_double, got_widest;

int main(void) {
    static const quad magnitudes[] = {
        0, LDBL_TRUE_MIN, DBL_TRUE_MIN, FLT_TRUE_MIN, FLT_MIN, 0.5, 2.5, 127.5, 0x1p31, 0x1p32 - 1, 0x1p63, 0x1p64,
        DBL_MAX, INFINITY, NAN,
    };
    operations *const sides[][2] = {{got_float, expected_float}, {got_double, expected_double}, {got_widest, expected_widest}};
    int wrong = 0, total = 0;
    for (int type = 0; type < 3; type++)
        for (int pair = 0; pair < 900; pair++) {
            quad operands[2], got[64], expected[64];
            for (int side = 0, index = pair; side < 2; side++, index /= 30)
                operands[side] = index % 2 ? -magnitudes[index % 30 / 2] : magnitudes[index % 30 / 2];
            sides[type][0](got, operands, 2);
            int count = sides[type][1](expected, operands, 2) - expected;
            for (int at = 0; at < count; at++, total++) {
                int agree = got[at] == expected[at] && !signbit(got[at]) == !signbit(expected[at]);
                if (!agree && !(isnan(got[at]) && isnan(expected[at])) && wrong++ < 10)
                    printf("type %d, operation %d on %La, %La gave %La\n", type, at, operands[0], operands[1], got[at]);
            }
        }
    printf("%d wrong of %d\n", wrong, total);
}

#endif
