// What -Og must get right in code that no optimiser has seen: punning, copies of structures, and inlining.
//
// flags: -D_FORTIFY_SOURCE=2
// output: 3ff8000000000000 1.5 248
// output: 7 -3 1 12 abc
// output: 120 55 1
// output: 2 1 499500
// output: 6 15 3
// output: fortified 42

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ALWAYS static inline __attribute__((always_inline))

union pun {
    double real;
    unsigned long long bits;
    unsigned char bytes[8];
};

struct mixed {
    char tag;
    int low : 4, flag : 2;
    short counts[3];
    char name[4];
};

struct large {
    long long words[6];
};

static volatile int one = 1;

static struct mixed renamed(struct mixed old, const char *name) {
    memcpy(old.name, name, 4);
    old.counts[1] += old.counts[2];
    return old;
}

ALWAYS long long sum_and_spoil(struct large copy) {
    long long sum = copy.words[0] + copy.words[5];
    copy.words[0] = -1;
    return sum;
}

static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
static int is_odd(int n);
static int is_even(int n) { return n == 0 || is_odd(n - 1); }
static int is_odd(int n) { return n != 0 && is_even(n - 1); }

ALWAYS void swap(int *left, int *right) {
    int old = *left;
    *left = *right;
    *right = old;
}

ALWAYS int apply(int (*function)(int), int argument) { return function(argument); }
static int triangle(int n) { return n * (n + 1) / 2; }

// Each turn would take 64 KiB for good if the inlined copy did not give its stack back.
ALWAYS int through_stack(int value) {
    volatile int *cells = __builtin_alloca(65536 * one);
    return cells[100] = value;
}

static int total(int count, ...) {
    va_list list;
    va_start(list, count);
    int sum = 0;
    while (count--) sum += va_arg(list, int);
    va_end(list);
    return sum;
}

static jmp_buf place;
static void leave(void) { longjmp(place, 1); }

static int survivor(int kept) {
    int tripled = kept * 3;
    if (!setjmp(place)) leave();
    return tripled;
}

int main(void) {
    union pun pun = {.real = 1.5 * one}, other;
    other.bits = pun.bits;
    printf("%llx %g %d\n", pun.bits, other.real, pun.bytes[1]);

    struct mixed first = {0}, second;
    first.tag = 7, first.low = -3 * one, first.flag = 1, first.counts[1] = 5, first.counts[2] = 7;
    second = renamed(first, "abc");
    printf("%d %d %d %d %s\n", second.tag, second.low, second.flag, second.counts[1], second.name);

    printf("%d %d %d\n", factorial(5 * one), apply(triangle, 10 * one), is_even(10 * one));

    int left = one, right = 2, sum = 0;
    swap(&left, &right);
    for (int turn = 0; turn < 1000; turn++) sum += through_stack(turn);
    printf("%d %d %d\n", left, right, sum);

    struct large large = {{one, 0, 0, 0, 0, 2}};
    long long twice = sum_and_spoil(large) + sum_and_spoil(large);
    printf("%lld %d %d\n", twice, total(3, 4, 5, 6), survivor(one));

    char buffer[16];
    strcpy(buffer, "fortified");
    printf("%s %d\n", buffer, atoi("42"));
}
