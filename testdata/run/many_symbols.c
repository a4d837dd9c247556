// More entries than a 13-bit offset into the global offset table reaches.
#include "opaque.h"

#define FOUR(each, n) each(n##0) each(n##1) each(n##2) each(n##3)
#define X16(each, n) FOUR(each, n##0) FOUR(each, n##1) FOUR(each, n##2) FOUR(each, n##3)
#define X64(each, n) X16(each, n##0) X16(each, n##1) X16(each, n##2) X16(each, n##3)
#define X256(each, n) X64(each, n##0) X64(each, n##1) X64(each, n##2) X64(each, n##3)
#define ALL(each) X256(each, 1) X256(each, 2) X256(each, 3) X256(each, 4) X256(each, 5)

#define DEFINE(n) __attribute__((weak)) int global##n = n;
#define ADD(n) sum = sum * 3 + *(volatile int *)&global##n;

ALL(DEFINE)

int main(void) {
    unsigned long long sum = 0;
    ALL(ADD)
    printf("%llx\n", sum);
}

// output: f9e4289dfa8c0480
