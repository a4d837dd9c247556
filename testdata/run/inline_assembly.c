// Constraints, named registers, clobbers and jumps out of inline assembly.
// only: 64-bit
#include "opaque.h"

APART static int is_zero(long x) {
    __asm__ goto("brz %0, %l1\n nop" : : "r"(x) : : zero);
    return 0;
zero:
    return 1;
}

int main(void) {
    long a = OPAQUE(40), b = OPAQUE(2), sum, early, cell = 0;
    __asm__("add %1, %2, %0" : "=r"(sum) : "r"(a), "rI"(b));
    __asm__("sllx %0, %1, %0" : "+r"(sum) : "I"(4));
    __asm__("mov 1, %0\n add %0, %1, %0\n add %0, %2, %0" : "=&r"(early) : "r"(a), "r"(b));
    __asm__("stx %1, %0" : "=m"(cell) : "r"(a));
    __asm__ volatile("clr %%l0\n clr %%o0\n clr %%i0\n cmp %%g0, 1" : : : "l0", "o0", "i0", "cc", "memory");
    register long fixed __asm__("o3") = a + 1;
    __asm__("add %%o3, %%o3, %%o3" : "+r"(fixed));
    long doubled = fixed;
    double root;
    __asm__("fsqrtd %1, %0" : "=e"(root) : "e"(OPAQUE(6.25)));
    printf("%ld %ld %ld %ld %g %d %d\n", sum, early, cell, doubled, root, is_zero(OPAQUE(0)), is_zero(a + b));
}

// output: 672 43 40 82 2.5 1 0
