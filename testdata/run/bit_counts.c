// Bit counts, and the shifts and comparisons that take them in, for every pair of a highest and a lowest one.
#include <stdint.h>

#include "opaque.h"

#define CHECKS(bits) \
    APART static int leading##bits(uint##bits##_t x) { return __builtin_clzg(x, bits); } \
    APART static int trailing##bits(uint##bits##_t x) { return __builtin_ctzg(x, bits); } \
    APART static int ones##bits(uint##bits##_t x) { return __builtin_popcountg(x); } \
    APART static unsigned leading_bytes##bits(uint##bits##_t x) { return (unsigned)__builtin_clzg(x, bits) >> 3; } \
    APART static unsigned trailing_bytes##bits(uint##bits##_t x) { return (unsigned)__builtin_ctzg(x, bits) >> 3; } \
    APART static unsigned leading_digits##bits(uint##bits##_t x) { return (unsigned)__builtin_clzg(x, bits) >> 2; } \
    APART static int has_one##bits(uint##bits##_t x) { return __builtin_popcountg(x) == 1; } \
    APART static int has_several##bits(uint##bits##_t x) { return __builtin_popcountg(x) > 1; } \
    static int faults##bits(uint##bits##_t x, int leading, int trailing) { \
        int ones = 0; \
        for (int i = 0; i < bits; i++) ones += OPAQUE(x >> i & 1); \
        return (leading##bits(x) != leading) + (trailing##bits(x) != trailing) + (ones##bits(x) != ones) \
            + (leading_bytes##bits(x) != leading / 8) + (trailing_bytes##bits(x) != trailing / 8) \
            + (leading_digits##bits(x) != leading / 4) \
            + (has_one##bits(x) != (ones == 1)) + (has_several##bits(x) != (ones > 1)); \
    } \
    static int check##bits(void) { \
        int faults = faults##bits(OPAQUE(0), bits, bits); \
        for (int high = 0; high < bits; high++) \
            for (int low = 0; low <= high; low++) { \
                uint64_t ends = 1ULL << high | 1ULL << low, between = (1ULL << high) - (1ULL << low); \
                faults += faults##bits(ends, bits - 1 - high, low); \
                faults += faults##bits(ends | between, bits - 1 - high, low); \
                faults += faults##bits(ends | (between & 0x9e3779b97f4a7c15), bits - 1 - high, low); \
            } \
        return faults; \
    }

CHECKS(8) CHECKS(16) CHECKS(32) CHECKS(64)

int main(void) { printf("%d %d %d %d\n", check8(), check16(), check32(), check64()); }

// output: 0 0 0 0
