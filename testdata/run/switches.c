// Jump tables, sparse and wide cases, values just outside a table, and computed jumps.
#include <limits.h>

#include "opaque.h"

#define CASE(value, letter) case value: putchar(letter); putchar(OPAQUE('0' + __COUNTER__ % 10)); return;

APART static void dense(int x) {
    switch (x) {
        case -2: putchar('a');
        case -1: putchar('b'); break;
        case 0: printf("%d", x); break;
        case 1: printf("%c%c", 'c', 'd'); break;
        case 3: case 4: printf("<%d>", x); break;
        case 5: fputs("five", stdout); break;
        case 6: return;
        default: putchar('-');
    }
}

APART static void sparse(long long x) {
    switch (x) {
        CASE(LONG_MIN, 'm') CASE(-5000, 'n') CASE(10, 'a') CASE(11, 'b') CASE(12, 'c') CASE(13, 'd') CASE(14, 'e')
        CASE(4096, 'p') CASE(1LL << 32, 'w') CASE((1LL << 32) + 10, 'x') CASE(LONG_MAX, 'M')
    }
    putchar('-');
}

APART static void bytes(unsigned char x) {
    switch (x) { CASE(0, 'z') CASE(126, 'a') CASE(127, 'b') CASE(128, 'c') CASE(129, 'd') CASE(255, 'f') }
    putchar('-');
}

APART static long long interpret(const char *code) {
    static void *const operations[] = {&&stop, &&increment, &&twice, &&swap};
    long long top = 1, below = 100, held;
    goto *operations[*code++];
increment: top++; goto *operations[*code++];
twice: top *= 2; goto *operations[*code++];
swap: held = top, top = below, below = held; goto *operations[*code++];
stop: return top * 1000 + below;
}

int main(void) {
    for (int x = -3; x < 8; x++) dense(OPAQUE(x));
    dense(OPAQUE(INT_MIN)), puts("");
    long long probes[] = {LONG_MIN, LONG_MIN + 1, -5000, 0, 9, 10, 12, 14, 15, 4096, 1LL << 32, (1LL << 32) + 10,
                     (1LL << 32) + 11, LONG_MAX};
    for (int i = 0; i < 14; i++) sparse(OPAQUE(probes[i]));
    puts("");
    for (int x = 125; x < 131; x++) bytes(OPAQUE(x));
    bytes(OPAQUE(255)), bytes(OPAQUE(256)), puts("");
    printf("%lld\n", interpret(OPAQUE(&"\1\2\3\2\1\3\2"[0])));
}

// output: -abb0cd-<3><4>five--
// output: m0-n1--a2c4e6-p7w8x9-M0
// output: -a2b3c4d5-f6z1
// output: 8201
