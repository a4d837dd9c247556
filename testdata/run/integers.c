// Narrow operations must ignore the bits above them, and wide ones may need two registers. Constants of
// every length, division by constants, and the operators that SPARC has no instruction for.
#include "opaque.h"

typedef long long i64;
typedef unsigned long long u64;

static u64 digest;
APART static void note(u64 value) { digest = (digest ^ value) * 0x100000001b3 + (digest >> 29); }

#define EXERCISE(name, type) \
    APART static void name(i64 wide_a, i64 wide_b) { \
        type a = wide_a, b = wide_b, result; \
        int by = wide_b & (sizeof a * 8 - 1); \
        if (b != 0 && b != (type)-1) note(a / b), note(a % b); \
        note(a / 7), note(a % 10), note(a / 8), note(a % 16), note(a >> by), note((type)((u64)a << by)); \
        note(a < b), note(a >= 100), note(a > b ? a : b), note((a > b) - (a < b)), note(a & ~b), note(~(a ^ b)); \
        note(__builtin_add_overflow(a, b, &result)), note(result); \
        note(__builtin_sub_overflow(a, b, &result)), note(result); \
        note(__builtin_mul_overflow(a, b, &result)), note(result); \
    }
EXERCISE(s8, signed char) EXERCISE(u8, unsigned char) EXERCISE(s16, short) EXERCISE(u16, unsigned short)
EXERCISE(s32, int) EXERCISE(u32, unsigned) EXERCISE(s64, i64) EXERCISE(w64, u64)

APART static void bits(i64 a, i64 b) {
    unsigned word = a, by = b & 31;
    note(__builtin_popcount(word)), note(__builtin_popcountll(a)), note(__builtin_parityll(a));
    note(__builtin_ffsll(a));
    if (word) note(__builtin_clz(word)), note(__builtin_ctz(word)), note(__builtin_clzll(a));
    note(__builtin_bswap16(a)), note(__builtin_bswap32(a)), note(__builtin_bswap64(a));
    note(word << by | word >> (-by & 31)), note((u64)a >> 13 | (u64)a << 51);
}

static const i64 edges[] = {
    0, 1, -1, 127, -128, 4095, 4096, -4096, -4097, 0x7fff, 0x7fffffff, 0x80000000, 0xffffffff,
    -0x80000000LL, 0x100000000, 0x123456789abcdef0, 0x7fffffffffffffff, -0x7fffffffffffffff - 1};

int main(void) {
    void (*const exercises[])(i64, i64) = {s8, u8, s16, u16, s32, u32, s64, w64, bits};
    for (int which = 0; which < 9; which++) {
        digest = 0;
        for (int i = 0; i < 18 * 18; i++) OPAQUE(exercises[which])(edges[i / 18], edges[i % 18]);
        printf("%016llx\n", digest);
    }
    printf("%llx %llx %llx %llx %llx\n", 4096LL, -4097LL, 0xfffffc00LL, 0x80000001LL, -0x80000001LL);
    printf("%llx %llx %llx %llx\n", 0x100000000LL, 0xfff00000000LL, 0x123456789abcdef0LL, 0xffffffff00000fffLL);
}

// output: d07777a97a068360
// output: f46e48360bd57179
// output: b504768f129c23f5
// output: 3d5bcf23acbc53c4
// output: e6ce6164c2da6e93
// output: da017f2124c90eeb
// output: a0d99254672d3f22
// output: 43f8f100858f70cc
// output: 51c386e3bb3a3a73
// output: 1000 ffffffffffffefff fffffc00 80000001 ffffffff7fffffff
// output: 100000000 fff00000000 123456789abcdef0 ffffffff00000fff
