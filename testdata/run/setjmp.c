// longjmp restores neither window registers nor spill slots, so what lives across setjmp must not share
// its place with anything computed on the way to the longjmp.
#include <setjmp.h>

#include "opaque.h"

static jmp_buf place;
volatile long source = 1;
volatile double sink;

APART static void dive(int depth) {
    if (depth == 0) longjmp(place, 7);
    dive(depth - 1);
    source++;
}

#define TWELVE(each) each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9) each(10) each(11)
#define KEEP(n) long kept##n = source * (n + 1); double real##n = source * (n + 0.5);
#define CLUTTER(n) long junk##n = source * -99; double noise##n = source * -9.9;
#define DISCARD(n) sink = junk##n, sink = noise##n;
#define ADD(n) sum = sum * 2 + kept##n + real##n;

APART static double survive(void) {
    TWELVE(KEEP)
    if (setjmp(place) == 0) {
        TWELVE(CLUTTER)
        puts("leaving");
        TWELVE(DISCARD)
        dive(OPAQUE(20));
        __builtin_unreachable();
    }
    double sum = 0;
    TWELVE(ADD)
    return sum;
}

int main(void) {
    printf("%g\n", survive());
    volatile int turns = 0;
    int code = setjmp(place);
    if (++turns < 4) dive(turns * 5);
    printf("%d %d\n", code, turns);
}

// output: leaving
// output: 14308.5
// output: 7 4
