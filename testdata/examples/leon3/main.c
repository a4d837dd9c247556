// A program for a LEON3 with no operating system. docs/leon.md says how to build and boot it.
//
// output: Hello from a LEON3 with 8 windows
// output: ackermann(2, 100) = 203
// output: 20! = 0x21c3677c82b40000
// output: sqrt(2) = 1.414213
// output: both window handlers ran
#include "board.h"

static unsigned windows(void) {
    unsigned configuration;
    __asm__("rd %%asr17, %0" : "=r"(configuration));
    return (configuration & 31) + 1;
}

// Each call keeps values in its window, which must survive a trip to the stack.
static unsigned ackermann(unsigned m, unsigned n) {
    return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}

static unsigned long long factorial(unsigned n) { return n < 2 ? 1 : n * factorial(n - 1); }

static double root(double square) {
    double guess = square;
    for (int turn = 0; turn < 8; turn++) guess = (guess + square / guess) / 2;
    return guess;
}

// So that the work is done here, and not by the compiler.
static volatile unsigned two = 2;

__attribute__((constructor)) static void count(void) { print_number(windows(), 10), print(" windows\n"); }

// One with a priority runs before those that have none.
__attribute__((constructor(200))) static void greet(void) { print("Hello from a LEON3 with "); }

__attribute__((destructor)) static void report(void) {
    print(overflows > 100 && underflows > 100 ? "both window handlers ran\n" : "a handler did not run\n");
}

int main(void) {
    print("ackermann(2, 100) = "), print_number(ackermann(two, 100), 10);
    unsigned long long product = factorial(10 * two);
    print("\n20! = 0x"), print_number(product >> 32, 16), print_number(product, 16);
    unsigned millionths = root(two) * 1e6;
    print("\nsqrt(2) = "), print_number(millionths / 1000000, 10), print(".");
    print_number(millionths % 1000000, 10), print("\n");
    return 0;
}
