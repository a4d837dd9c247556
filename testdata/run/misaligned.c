// A misaligned access traps, so each must be split as far as its stated alignment demands.
#include <string.h>

#include "opaque.h"

struct __attribute__((packed)) record {
    short half; int word; long long wide; float single; double real; long double quad;
};
struct __attribute__((packed, aligned(4))) halves { long long wide; double real; };

APART static void bump(struct record *r) {
    r->half -= 2, r->word -= 3, r->wide -= 4, r->single *= 2, r->real *= 3, r->quad *= 4;
}

APART static void bump_halves(struct halves *h) { h->wide <<= 20, h->real += 1; }

APART static void store_swapped(char *to, unsigned long long value) {
    unsigned short half = __builtin_bswap16(value);
    unsigned word = __builtin_bswap32(value);
    memcpy(to, &half, 2), memcpy(to + 2, &word, 4), memmove(to + 6, to + 1, 5), memset(to + 11, 'z', 3);
}

int main(void) {
    static _Alignas(16) char buffer[80];
    for (int offset = 1; offset < 8; offset += 3) {
        struct record *r = OPAQUE((struct record *)(buffer + offset));
        *r = (struct record){1, 2, 0x100000003, 4.5f, 5.5, 6.5L};
        bump(r);
        printf("%d %d %llx %g %g %Lg\n", r->half, r->word, r->wide, r->single, r->real, r->quad);
    }
    struct halves *h = OPAQUE((struct halves *)(buffer + 4));
    *h = (struct halves){0x12345678, 1.5};
    bump_halves(h);
    printf("%llx %g\n", h->wide, h->real);
    store_swapped(OPAQUE(buffer + 1), OPAQUE(0x61626364ULL));
    printf("%.14s\n", buffer + 1);
}

// output: -1 -1 ffffffff 9 16.5 26
// output: -1 -1 ffffffff 9 16.5 26
// output: -1 -1 ffffffff 9 16.5 26
// output: 1234567800000 2.5
// output: dcdcbacdcbazzz
