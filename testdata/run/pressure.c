// More live values than registers, in all widths, around a loop that permutes them and calls.
#include "opaque.h"

typedef unsigned long long u64;

#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define ALL(each) EIGHT(each, 1) EIGHT(each, 2) EIGHT(each, 3) EIGHT(each, 4) EIGHT(each, 5)

#define DEFINE(n) u64 i##n = OPAQUE(n); float f##n = OPAQUE(n + 0.5f); double d##n = OPAQUE(n + 0.25);
#define PASS_ON(n) { u64 i = i##n; i##n = last_i, last_i = i; float f = f##n; f##n = last_f + 1, last_f = f; \
                     double d = d##n; d##n = last_d, last_d = d; }
#define ADD(n) integers = integers * 3 + i##n, singles += f##n * (n % 7), doubles += d##n * n;

APART static void churn(int turns, void (*call)(void)) {
    ALL(DEFINE)
    u64 last_i = 1, integers = 0;
    float last_f = 2, singles = 0;
    double last_d = 3, doubles = 0;
    for (int turn = 0; turn < turns; turn++) {
        ALL(PASS_ON)
        if (call && turn % 3 == 0) call();
    }
    ALL(ADD)
    printf("%llx %g %g\n", integers, singles, doubles);
}

static void clobber(void) { churn(1, 0); }

int main(void) {
    churn(OPAQUE(50), OPAQUE((void (*)(void))0));
    churn(OPAQUE(5), OPAQUE(&clobber));
}

// output: a384f0e0fbbf3bba 9866 43838
// output: 5f82fedbb7f11b94 4040.5 51752.5
// output: 5f82fedbb7f11b94 4040.5 51752.5
// output: bd12c78779fe193c 4833 47421.5
