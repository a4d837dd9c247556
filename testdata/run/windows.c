// Deep recursion spills register windows, and a signal handler runs on the stack of whatever it interrupts,
// so `%sp` must be valid at every instruction. Calls in tail position and delay slots change the window too.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#include "opaque.h"

APART long ackermann(long m, long n) { return m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1)); }

APART int is_odd(unsigned n);
APART int is_even(unsigned n) { return n == 0 ? 1 : is_odd(n - 1); }
APART int is_odd(unsigned n) { return n == 0 ? 0 : is_even(n - 1); }

APART long through(long (*function)(long, long), long a, long b) { return function(b, a); }
APART long after_call(long a, long b) { return ackermann(1, a) - b; }
APART void *caller(void) { return __builtin_return_address(0); }

static int descending(const void *a, const void *b) { return *(const int *)b - *(const int *)a; }

static volatile int ticks;

static void tick(int signal) {
    char scribble[512];
    memset(OPAQUE(&scribble[0]), signal, sizeof scribble);
    ticks++;
}

APART static long leaf_with_frame(long seed) {
    volatile long cells[40];
    long sum = 0;
    for (int i = 0; i < 40; i++) cells[i] = seed + i;
    for (int i = 0; i < 40; i++) sum += cells[i] - seed;
    return sum;
}

int main(void) {
    printf("%ld %d %ld ", ackermann(OPAQUE(2), 300), is_even(OPAQUE(1001)), through(OPAQUE(&ackermann), 3, 2));
    printf("%ld %d\n", after_call(OPAQUE(5), 100), OPAQUE(&caller)() != OPAQUE(&caller)());
    int numbers[] = {3, 9, 1, 7};
    qsort(numbers, 4, sizeof(int), descending);
    printf("%d%d%d%d\n", numbers[0], numbers[1], numbers[2], numbers[3]);

    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, 0);
    long faults = 0;
    for (long turn = 0; ticks < 20; turn++) faults += leaf_with_frame(turn) != 780;
    signal(SIGALRM, SIG_IGN);
    printf("%ld faults\n", faults);
}

// output: 603 0 9 -93 1
// output: 9731
// output: 0 faults
