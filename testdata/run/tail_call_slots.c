// A callee may store its float arguments to their slots, even past the sixth. So a call cannot become a jump
// if it takes more slots than its caller was given.
// companion: tail_call_slots.c
#include "opaque.h"

#define TWELVE(each) each(a), each(b), each(c), each(d), each(e), each(f), each(g), each(h), each(i), each(j), each(k), each(l)
#define PARAMETER(name) double name
#define ADDRESS(name) &name
#define ARGUMENT(name) x

double sum(TWELVE(PARAMETER)), twelve_times(double x);

#ifdef COMPANION
APART double sum(TWELVE(PARAMETER)) {
    double *volatile each[] = {TWELVE(ADDRESS)}, total = 0;
    for (int n = 0; n < 12; n++) total += *each[n];
    return total;
}

int main(void) {
    volatile int kept[16];
    int changed = 0;
    for (int n = 0; n < 16; n++) kept[n] = n;
    double total = twelve_times(1.5);
    for (int n = 0; n < 16; n++) changed += kept[n] != n;
    printf("%g %d\n", total, changed);
}
#else
double twelve_times(double x) { return sum(TWELVE(ARGUMENT)); }
#endif

// output: 18 0
