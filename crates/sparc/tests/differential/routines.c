/* The run-time routines that libgcc lacks on SPARC: those for half precision, and those for soft floats. */
#include <math.h>
#include <stdint.h>

typedef float sf;
typedef double df;
typedef long double tf;
typedef int32_t si;
typedef int64_t di;
typedef uint32_t usi;
typedef uint64_t udi;
#ifdef __arch64__
typedef __int128 ti;
typedef unsigned __int128 uti;
#endif

/* How a float is passed: IN gives its value, and OUT what to return. */
#ifdef SOFT_FLOAT
#define NAME(name) soft_##name
typedef uint32_t passed_sf;
typedef udi passed_df;
#ifdef __arch64__
typedef uti passed_tf;
#else
typedef tf passed_tf;
#endif
#else
#define NAME(name) name
typedef sf passed_sf;
typedef df passed_df;
typedef tf passed_tf;
#endif
#define IN(mode, x) ((union { passed_##mode passed; mode value; }){.passed = (x)}.value)
#define OUT(mode, x) ((union { passed_##mode passed; mode value; }){.value = (x)}.passed)

passed_sf NAME(__extendhfsf2)(uint16_t half) {
  int exponent = half >> 10 & 31, fraction = half & 1023;
  sf magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
                 : exponent     ? ldexpf(1024 + fraction, exponent - 25)
                                : ldexpf(fraction, -24);
  return OUT(sf, half >> 15 ? -magnitude : magnitude);
}

static uint16_t to_half(tf value) {
  int sign = signbit(value) ? 0x8000 : 0;
  if (isnan(value)) return 0x7e00;
  if (fabsl(value) >= 65520) return sign | 0x7c00;
  int exponent = fabsl(value) < 0x1p-14L ? -14 : ilogbl(value);
  return sign | (((exponent + 14) << 10) + (int)rintl(ldexpl(fabsl(value), 10 - exponent)));
}

#define TO_HALF(m) uint16_t NAME(__trunc##m##hf2)(passed_##m x) { return to_half(IN(m, x)); }
TO_HALF(sf) TO_HALF(df) TO_HALF(tf)

/* Under QEMU the C library's version now and then rounds the wrong way, in GCC's programs too. */
static void multiply(tf *result, const tf *x, const tf *y) {
  __asm__ volatile("ldd [%1], %%f0; ldd [%1+8], %%f2; ldd [%2], %%f4; ldd [%2+8], %%f6\n"
                   "fmulq %%f0, %%f4, %%f0; std %%f0, [%0]; std %%f2, [%0+8]"
                   :
                   : "r"(result), "r"(x), "r"(y)
                   : "f0", "f1", "f2", "f3", "f4", "f5", "f6", "f7", "memory");
}

#ifdef __arch64__
void _Qp_mul(tf *result, const tf *x, const tf *y) { multiply(result, x, y); }
#else
tf _Q_mul(tf x, tf y) { return multiply(&x, &x, &y), x; }
#endif

#ifdef SOFT_FLOAT
#define UNARY(name, m, function) passed_##m NAME(name)(passed_##m x) { return OUT(m, function(IN(m, x))); }
#define BINARY(name, m, op) \
  passed_##m NAME(__##name##m##3)(passed_##m x, passed_##m y) { return OUT(m, IN(m, x) op IN(m, y)); }
#define COMPARE(name, m, if_unordered) \
  si NAME(__##name##m##2)(passed_##m x, passed_##m y) { \
    return isunordered(IN(m, x), IN(m, y)) ? if_unordered : (IN(m, x) > IN(m, y)) - (IN(m, x) < IN(m, y)); \
  }
#define CONVERT(fix, float_, m, integer) \
  integer NAME(fix)(passed_##m x) { return IN(m, x); } \
  passed_##m NAME(float_)(integer x) { return OUT(m, x); }
#ifdef __arch64__
#define BY_WORD_SIZE(m) \
  CONVERT(__fix##m##ti, __floatti##m, m, ti) CONVERT(__fixuns##m##ti, __floatunti##m, m, uti)
#else
#define BY_WORD_SIZE(m) CONVERT(__fixuns##m##si, __floatunsi##m, m, usi)
#endif
#define COMMON(m, suffix) UNARY(sin##suffix, m, sinl) UNARY(cos##suffix, m, cosl) BY_WORD_SIZE(m)
#define ARITHMETIC(m, suffix) \
  COMMON(m, suffix) UNARY(sqrt##suffix, m, sqrt##suffix) \
  BINARY(add, m, +) BINARY(sub, m, -) BINARY(mul, m, *) BINARY(div, m, /) \
  COMPARE(eq, m, 1) COMPARE(lt, m, 1) COMPARE(le, m, 1) COMPARE(gt, m, -1) COMPARE(ge, m, -1) \
  CONVERT(__fix##m##si, __floatsi##m, m, si) CONVERT(__fix##m##di, __floatdi##m, m, di) \
  CONVERT(__fixuns##m##di, __floatundi##m, m, udi)
ARITHMETIC(sf, f) ARITHMETIC(df, )

passed_df NAME(__extendsfdf2)(passed_sf x) { return OUT(df, IN(sf, x)); }
passed_sf NAME(__truncdfsf2)(passed_df x) { return OUT(sf, IN(df, x)); }
#ifdef __arch64__
ARITHMETIC(tf, l)
passed_tf NAME(__extendsftf2)(passed_sf x) { return OUT(tf, IN(sf, x)); }
passed_tf NAME(__extenddftf2)(passed_df x) { return OUT(tf, IN(df, x)); }
passed_sf NAME(__trunctfsf2)(passed_tf x) { return OUT(sf, IN(tf, x)); }
passed_df NAME(__trunctfdf2)(passed_tf x) { return OUT(df, IN(tf, x)); }
#else
COMMON(tf, l)
tf NAME(_Q_stoq)(passed_sf x) { return IN(sf, x); }
tf NAME(_Q_dtoq)(passed_df x) { return IN(df, x); }
passed_sf NAME(_Q_qtos)(tf x) { return OUT(sf, x); }
passed_df NAME(_Q_qtod)(tf x) { return OUT(df, x); }
#endif
#endif
