// Prints a digest of each arithmetic operation's results, on awkward and on random operands. With `-ffreestanding` it needs
// no library but the compiler's own routines.
typedef unsigned long long u64;
typedef long long i64;

#if __STDC_HOSTED__
long write(int, const void *, __SIZE_TYPE__);
#else
#ifdef __arch64__
#define SYSTEM_CALL "ta 0x6d"
#else
#define SYSTEM_CALL "ta 0x10"
#endif
long write(int, const void *, __SIZE_TYPE__);
__asm__(".text; .global _start\n"
        "_start: call main; sub %sp, 256, %sp; mov 1, %g1; " SYSTEM_CALL "\n"
        "write: mov 4, %g1; " SYSTEM_CALL "; retl; nop");

void *memcpy(void *to, const void *from, __SIZE_TYPE__ bytes) {
    while (bytes--) ((volatile char *)to)[bytes] = ((const char *)from)[bytes];
    return to;
}
#endif

enum { ROUNDS = 4000 };

static u64 state, digest;

static u64 next(void) {
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    return state;
}

// Long runs of ones and of zeros find the faults in carries and in rounding.
static u64 pattern(void) {
    u64 choice = next(), low = -1ull >> (choice & 63), high = -1ull << (choice >> 6 & 63);
    switch (choice >> 12 & 7) {
    case 0: return low;
    case 1: return high;
    case 2: return low ^ high;
    case 3: return next() & low;
    case 4: return next() & high;
    case 5: return choice >> 20 & 1;
    default: return next();
    }
}

static void add(u64 value) { digest = ((digest << 7 | digest >> 57) ^ value) + (digest >> 3); }

static void report(const char *name) {
    char line[64], *end = line;
    while (*name) *end++ = *name++;
    *end++ = ' ';
    for (int shift = 60; shift >= 0; shift -= 4) *end++ = "0123456789abcdef"[digest >> shift & 15];
    *end++ = '\n';
    write(1, line, end - line);
}

#define TRY(name, ...) \
    state = 88172645463325252, digest = 0; \
    for (int round = 0; round < ROUNDS; round++) { __VA_ARGS__; } \
    report(name);

// Exponents gather at both ends of the range, and around zero.
#define FORMAT(T, name, exponent_bits) \
    union name { T value; u64 words[2]; }; \
    __attribute__((noinline)) static T any_##name(void) { \
        u64 choice = next(), top = (1 << exponent_bits) - 1, near = choice >> 8 & (choice & 8 ? 3 : 127); \
        u64 exponents[] = {near, top - near, top / 2 + near, top / 2 - near, top / 2, top / 2 + 1, choice >> 20, top / 4 - near}; \
        union name made; \
        made.words[0] = choice >> 63 << 63 | (exponents[choice & 7] & top) << (63 - exponent_bits); \
        made.words[0] |= pattern() >> (exponent_bits + 1), made.words[1] = pattern(); \
        return made.value; \
    } \
    __attribute__((noinline)) static void add_##name(T value) { \
        union name made; \
        made.words[0] = made.words[1] = 0, made.value = value; \
        add(value != value ? 1 : made.words[0] >> (sizeof value == 4 ? 32 : 0)); \
        if (sizeof value == 16 && value == value) add(made.words[1]); \
    }

FORMAT(float, single, 8)
FORMAT(double, twice, 11)
FORMAT(long double, quad, 15)

#define BINARY(T, name, operator) \
    TRY(#name #operator, T a = any_##name(); T b = any_##name(); add_##name(a operator b))

#define WITH_INTEGER(T, name, I, least, limit) \
    TRY(#name " to " #I, T a = any_##name(); if (a > least && a < limit) add((I)a), add((I)a >> 16 >> 15 >> (sizeof(I) * 2))) \
    TRY(#name " from " #I, I a = pattern(); a = sizeof a == 16 ? a << sizeof a * 4 ^ pattern() : a; add_##name(a))

#ifdef __SIZEOF_INT128__
#define WITH_WIDEST(T, name) WITH_INTEGER(T, name, __int128, -0x1p127L, 0x1p127L) WITH_INTEGER(T, name, __uint128_t, -1, 0x1p128L)
#else
#define WITH_WIDEST(T, name)
#endif

// Complex quotients may be rounded in several ways, so these are exact.
#define FLOATS(T, name, power) \
    static void try_##name(void) { \
        BINARY(T, name, +) BINARY(T, name, -) BINARY(T, name, *) BINARY(T, name, /) \
        TRY(#name " order", T a = any_##name(); T b = round & 7 ? any_##name() : round & 8 ? a : -a; \
            add((a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a > b) + 16 * (a >= b))) \
        TRY(#name " to floats", T a = any_##name(); add_single(a), add_twice(a), add_quad(a)) \
        WITH_INTEGER(T, name, int, -0x1p31, 0x1p31) WITH_INTEGER(T, name, unsigned, -1, 0x1p32) \
        WITH_INTEGER(T, name, i64, -0x1p63, 0x1p63) WITH_INTEGER(T, name, u64, -1, 0x1p64) WITH_WIDEST(T, name) \
        TRY(#name " power", T a = any_##name(); add_##name(power(a, (int)(next() & 31) - 12))) \
        TRY(#name " complex", \
            static const T parts[] = {0, -0.0, 1, -1, 2, -2, __builtin_inf(), -__builtin_inf(), __builtin_nan("")}; \
            _Complex T a, b; \
            __real__ a = parts[(unsigned)next() % 9], __imag__ a = parts[(unsigned)next() % 9]; \
            __real__ b = parts[(unsigned)next() % 9], __imag__ b = parts[(unsigned)next() % 9]; \
            _Complex T product = a * b, quotient = a / b; \
            add_##name(__real__ product), add_##name(__imag__ product); \
            add_twice((float)(__real__ quotient + 64)), add_twice((float)(__imag__ quotient + 64))) \
    }

FLOATS(float, single, __builtin_powif)
FLOATS(double, twice, __builtin_powi)
FLOATS(long double, quad, __builtin_powil)

#define INTEGERS(I) \
    TRY(#I, I a = pattern(); I b = pattern(); \
        if (sizeof a == 16) a = a << sizeof a * 4 ^ pattern(), b = round & 1 ? b << sizeof b * 4 ^ pattern() : b; \
        volatile I again = b; \
        if (b && b != (I)-1) add(a / b), add(a % again), add(a / b >> sizeof a * 4), add(a * again))

int main(void) {
    try_single(), try_twice(), try_quad();
    INTEGERS(int) INTEGERS(unsigned) INTEGERS(i64) INTEGERS(u64)
#ifdef __SIZEOF_INT128__
    INTEGERS(__int128) INTEGERS(__uint128_t)
#endif
#ifdef __clang__
    // A half is a single's upper bits, rescaled. Each must come back unchanged, and a tie must go to the even one.
    for (unsigned bits = 0; bits < 0x7bff; bits++) {
        volatile union { unsigned short bits; __fp16 value; } low = {bits}, high = {bits + 1}, got;
        volatile float middle = ((float)low.value + (float)high.value) / 2;
        volatile union { unsigned bits; float value; } scaled = {bits << 13};
        if (low.value != scaled.value * 0x1p112f) return 1;
        if (got.value = middle, got.bits != (bits + 1 & ~1)) return 2;
        if (got.value = middle * (1 + 0x1p-40), got.bits != bits + 1) return 3;
        if (got.value = -middle * (1 - 0x1p-40), got.bits != (bits | 0x8000)) return 4;
    }
#endif
#ifndef __arch64__
    TRY("root", add_quad(__builtin_sqrtl(any_quad())))
#endif
    return 0;
}
