// In 32-bit code these compare a low word with zero and then take in the carry. If the logic that made the word sets
// the codes instead, QEMU 7.2 gets the answer wrong.
#include "opaque.h"

typedef unsigned long long u64;

#define COMPARE(name, type, value)                                                                                   \
    APART static int name(u64 a, u64 b, unsigned high) { return (type)(value) < (type)((u64)high << 32); }           \
    APART static int name##_chosen(u64 a, u64 b, unsigned high) {                                                    \
        return (type)(value) >= (type)((u64)high << 32) ? OPAQUE(0) : OPAQUE(1);                                     \
    }
COMPARE(either, u64, a | b)
COMPARE(both, u64, a & b)
COMPARE(differing, u64, a ^ b)
COMPARE(without, u64, a & ~b)
COMPARE(sum, u64, a + b)
COMPARE(signed_either, long long, a | b)

#define SHOW(name)                                                                                                   \
    for (unsigned high = 0; high < 2; high++)                                                                        \
        printf("%d%d", name(OPAQUE(5), OPAQUE(3), high), name##_chosen(OPAQUE(5), OPAQUE(3), high));                 \
    printf("%d\n", name(OPAQUE(5), OPAQUE(3), OPAQUE(0x80000001)))

int main(void) {
    SHOW(either);
    SHOW(both);
    SHOW(differing);
    SHOW(without);
    SHOW(sum);
    SHOW(signed_either);
}

// output: 00111
// output: 00111
// output: 00111
// output: 00111
// output: 00111
// output: 00110
