// Byte-swapped and misaligned accesses of each width, at each alignment, against a loop over the bytes.
#include <stdint.h>
#include <string.h>

#include "opaque.h"

static _Alignas(16) unsigned char source[48], target[48];

APART static uint64_t bytes_at(const volatile unsigned char *from, int count, int is_swapped) {
    uint64_t value = 0;
    for (int i = 0; i < count; i++) value = value << 8 | from[is_swapped ? count - 1 - i : i];
    return value;
}

// Whether only these bytes were written.
APART static int holds(int offset, int count, int is_swapped, uint64_t value) {
    int is_right = bytes_at(target + offset, count, is_swapped) == value;
    memset(target + offset, 0, count);
    for (int i = 0; i < 48; i++) is_right &= !target[i];
    return is_right;
}

#define CHECKS(bits, align) \
    typedef uint##bits##_t __attribute__((aligned(align), may_alias)) t##bits##_##align; \
    APART static uint64_t load##bits##_##align(t##bits##_##align *p) { return *p; } \
    APART static uint64_t load_swapped##bits##_##align(t##bits##_##align *p, long i) { \
        return __builtin_bswap##bits(p[i]); \
    } \
    APART static void store_swapped##bits##_##align(t##bits##_##align *p, uint64_t value) { \
        p[1] = __builtin_bswap##bits(value); \
    } \
    APART static void copy##bits##_##align(t##bits##_##align *to, t##bits##_##align *p) { *to = *p; } \
    APART static void copy_swapped##bits##_##align(t##bits##_##align *to, t##bits##_##align *p) { \
        *to = __builtin_bswap##bits(*p); \
    } \
    /* The swap must see the bytes from before the store. */ \
    APART static uint64_t exchange##bits##_##align(t##bits##_##align *p, volatile char *same) { \
        uint##bits##_t old = *p; \
        *same = 0; \
        return __builtin_bswap##bits(old); \
    } \
    static int check##bits##_##align(void) { \
        int faults = 0, size = bits / 8; \
        for (int at = 8; at < 24; at += align) { \
            void *from = OPAQUE(source + at), *to = OPAQUE(target + at); \
            uint64_t value = bytes_at(from, size, 0), swapped = bytes_at(from, size, 1); \
            faults += load##bits##_##align(from) != value; \
            faults += load_swapped##bits##_##align(OPAQUE((void *)(source + at - size)), OPAQUE(1)) != swapped; \
            store_swapped##bits##_##align(to, value), faults += !holds(at + size, size, 1, value); \
            copy##bits##_##align(to, from), faults += !holds(at, size, 0, value); \
            copy_swapped##bits##_##align(to, from), faults += !holds(at, size, 1, value); \
            memcpy(to, from, size), faults += exchange##bits##_##align(to, to) != swapped; \
            memset(to, 0, size); \
            faults += __builtin_bswap##bits(OPAQUE(value)) != swapped; \
        } \
        return faults; \
    }

CHECKS(16, 1) CHECKS(16, 2)
CHECKS(32, 1) CHECKS(32, 2) CHECKS(32, 4)
CHECKS(64, 1) CHECKS(64, 2) CHECKS(64, 4) CHECKS(64, 8)

APART static double little_endian_double(const uint64_t *p) {
    uint64_t bits = __builtin_bswap64(*p);
    double value;
    return memcpy(&value, &bits, 8), value;
}

APART static void put_little_endian(uint32_t *p, float value) {
    uint32_t bits;
    memcpy(&bits, &value, 4), *p = __builtin_bswap32(bits);
}

int main(void) {
    for (int i = 0; i < 48; i++) source[i] = 0x83 + 37 * i;
    printf("%d %d\n", check16_1(), check16_2());
    printf("%d %d %d\n", check32_1(), check32_2(), check32_4());
    printf("%d %d %d %d\n", check64_1(), check64_2(), check64_4(), check64_8());
    uint64_t real = 0xf83f;
    uint32_t single;
    put_little_endian(OPAQUE(&single), OPAQUE(1.5f));
    printf("%g %x\n", little_endian_double(OPAQUE(&real)), single);
}

// output: 0 0
// output: 0 0 0
// output: 0 0 0 0
// output: 1.5 c03f
