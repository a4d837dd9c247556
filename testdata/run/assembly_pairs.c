// Inline assembly in 32-bit code: a 64-bit operand is an even and an odd register, which `%H` and `%L` name.
// only: 32-bit
#include "opaque.h"

APART static long long sum(long long a, long long b) {
    __asm__("addcc %L0, %L1, %L0\n addx %H0, %H1, %H0" : "+r"(a) : "r"(b) : "cc");
    return a;
}

// The odd argument puts the value across an odd and an even register.
APART static long long swapped(int unused, long long value) {
    long long result;
    __asm__("mov %H1, %L0\n mov %L1, %H0" : "=&r"(result) : "r"(value));
    return result;
}

APART static long long through_memory(long long value) {
    long long cell, loaded;
    __asm__("std %1, %0" : "=m"(cell) : "r"(value));
    __asm__("ldd %1, %0" : "=r"(loaded) : "m"(cell));
    return loaded + 1;
}

APART static double negated(double value) {
    __asm__("xor %H0, %1, %H0" : "+r"(value) : "r"(0x80000000));
    return value;
}

APART static unsigned through_y(unsigned value) {
    __asm__("wr %0, 0xff, %%y\n nop\n nop\n nop\n rd %%y, %0" : "+r"(value));
    return value;
}

APART static int is_zero(int value) {
    __asm__ goto("tst %0\n be %l1\n nop" : : "r"(value) : "cc" : zero);
    return 0;
zero:
    return 1;
}

int main(void) {
    long long value = OPAQUE(0x1234567fffffffffLL);
    printf("%llx %llx %llx\n", sum(value, OPAQUE(0x100000001LL)), swapped(0, value), through_memory(value));
    printf("%g %x %d %d\n", negated(OPAQUE(2.5)), through_y(OPAQUE(0xf0f)), is_zero(OPAQUE(0)), is_zero(OPAQUE(3)));
}

// output: 1234568100000000 ffffffff1234567f 1234568000000000
// output: -2.5 ff0 1 0
