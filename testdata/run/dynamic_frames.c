// Objects of a size known only at run time, beside over-aligned ones and outgoing stack arguments.
#include <alloca.h>
#include <stdint.h>
#include <string.h>

#include "opaque.h"

APART static long long misalignment(void *address, int alignment) { return (uintptr_t)OPAQUE(address) % alignment; }

long long nine(long long a, long long b, long long c, long long d, long long e, long long f,
               long long g, long long h, long long i) {
    return a + b + c + d + e + f + g * 100 + h * 1000 + i * 10000;
}

APART static void mixed(int count) {
    _Alignas(256) char fixed[40];
    char varying[count];
    char *aligned = __builtin_alloca_with_align(count, 1024);
    memset(OPAQUE(&fixed[0]), 1, 40), memset(OPAQUE(&varying[0]), 2, count), memset(OPAQUE(aligned), 3, count);
    long long sum = OPAQUE(&nine)(1, 1, 1, 1, 1, 1, 7, 8, 9);
    printf("%lld %lld %lld ", sum, misalignment(fixed, 256), misalignment(aligned, 128));
    printf("%d %d %d %d %d\n", fixed[39], varying[0], varying[count - 1], aligned[0], aligned[count - 1]);
}

// Without restoring the stack on each turn, this would take 4 GB.
APART static long long freed_each_turn(int bytes) {
    long long sum = 0;
    for (int turn = 0; turn < 40000; turn++) {
        volatile char scratch[bytes + turn % 7];
        scratch[bytes - 1] = turn % 5;
        sum += scratch[bytes - 1];
    }
    return sum;
}

APART static long long chain(int length) {
    struct link { struct link *next; long long value; } *head = 0;
    for (int i = 1; i <= length; i++) {
        struct link *link = alloca(sizeof *link + i);
        *link = (struct link){head, i};
        head = OPAQUE(link);
    }
    long long sum = 0;
    for (; head; head = head->next) sum = sum * 3 + head->value;
    return sum;
}

int main(void) {
    mixed(OPAQUE(1)), mixed(OPAQUE(77)), mixed(OPAQUE(9000));
    printf("%lld %lld\n", freed_each_turn(OPAQUE(100000)), chain(OPAQUE(20)));
}

// output: 98706 0 0 1 2 2 3 3
// output: 98706 0 0 1 2 2 3 3
// output: 98706 0 0 1 2 2 3 3
// output: 80000 33996147910
