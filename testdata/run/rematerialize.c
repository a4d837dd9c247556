// Each constant or address is used once, loses its register, and is needed again only on an unlikely path.
// So it is made again there, with several instructions, wherever two registers suffice for that.
// output: wide 123456789abcdef1 2468acf13579bde2
// output: address 3 7
// output: base 7 20
// output: float 2 5
// output: label 1
// output: thread 5 6

#include "opaque.h"

#define EVICT_INTEGERS()                                                                                     \
    __asm__ volatile("" ::: "memory", "g1", "g2", "g3", "g4", "g5", "o0", "o1", "o2", "o3", "o4", "o5", "l0", \
                     "l1", "l2", "l3", "l4", "l5", "l6", "l7", "i0", "i1", "i2", "i3", "i4", "i5")
#define RARELY(condition) if (__builtin_expect(condition, 0))

volatile int yes = 1, counter = 3, other = 20, seen[2];
volatile unsigned long long words[2];
volatile double reals[2];
void *volatile pointers[2];
_Thread_local volatile int own = 5;

APART void wide(volatile unsigned long long *out, volatile int *flag) {
    out[0] ^= 0x123456789abcdef1;
    EVICT_INTEGERS();
    RARELY(*flag) out[1] = out[0] + 0x123456789abcdef1;
}

APART void address(volatile int *out, volatile int *flag) {
    out[0] = counter;
    EVICT_INTEGERS();
    RARELY(*flag) counter = 7;
}

APART void base(volatile int *out, volatile int *flag) {
    out[0] = counter;
    EVICT_INTEGERS();
    RARELY(*flag) out[1] = other;
}

APART void nothing(void) { __asm__ volatile("" ::: "memory"); }

APART void real(volatile double *out, volatile int *flag) {
    out[0] = 2.5;
    nothing();
    RARELY(*flag) out[1] = out[0] + 2.5;
}

APART void label(void *volatile *out, volatile int *flag) {
here:
    out[0] = &&here;
    EVICT_INTEGERS();
    RARELY(*flag) out[1] = &&here;
}

APART void thread(volatile int *out, volatile int *flag) {
    out[0] = own;
    EVICT_INTEGERS();
    RARELY(*flag) own = 6;
}

int main(void) {
    wide(words, &yes);
    printf("wide %llx %llx\n", words[0], words[1]);
    address(seen, &yes);
    printf("address %d %d\n", seen[0], counter);
    base(seen, &yes);
    printf("base %d %d\n", seen[0], seen[1]);
    real(reals, &yes);
    printf("float %d %d\n", (int)reals[0], (int)reals[1]);
    label(pointers, &yes);
    printf("label %d\n", pointers[0] == pointers[1]);
    thread(seen, &yes);
    printf("thread %d %d\n", seen[0], own);
    return 0;
}
