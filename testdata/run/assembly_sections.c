// Inline assembly that leaves its function: tables, out-of-line code, alignment, and names from the module.
// output: 42 7 -14
// output: 1 0
// output: 10 10 0
// only: 64-bit
#include <stdio.h>

__asm__("answer = 42\n"
        ".globl negate; .type negate, #function\n"
        "negate: retl; neg %o0\n");
long negate(long);

extern const int __start_sites[], __stop_sites[];

__attribute__((noinline)) static long checked(long value) {
    __asm__("1: brlz,pn %0, 3f; nop\n"
            "2: .subsection 1\n"
            "3: ba 2b; mov -14, %0\n"
            ".previous\n"
            ".pushsection sites, \"a\"; .align 4; .word 1b - .; .popsection"
            : "+r"(value));
    return value;
}

static inline __attribute__((always_inline)) long count(void) {
    long total = 0;
    __asm__ volatile("again%=: .rept 2; inc %0; .endr; cmp %0, 10; bl %%xcc, again%=; nop" : "+r"(total) : : "cc");
    return total;
}

static int is_zero(long value) {
    __asm__ goto("brz %0, %l1; nop" : : "r"(value) : : yes);
    return 0;
yes:
    return 1;
}

int main(void) {
    long answer, here;
    __asm__("mov answer, %0" : "=r"(answer));
    printf("%ld %ld %ld\n", answer, checked(negate(-7)), checked(negate(1)));
    printf("%d %d\n", is_zero(__stop_sites - __start_sites - 1), is_zero(answer));
    __asm__ volatile("nop; .align 64; rd %%pc, %0" : "=r"(here));
    printf("%ld %ld %ld\n", count(), count(), here % 64);
}
