// Every operation at every size. A narrow one must leave its neighbours alone, also under contention.
#include <pthread.h>

#include "opaque.h"

#define ORDER __ATOMIC_SEQ_CST

#define EXERCISE(type) \
    for (int at = 0; at < 4; at++) { \
        static type cells[4]; \
        type *cell = OPAQUE(cells + at), expected = 1; \
        long long trace = __atomic_exchange_n(cell, -100, ORDER); \
        trace = trace * 3 + __atomic_fetch_add(cell, 111, __ATOMIC_RELAXED); \
        trace = trace * 3 + __atomic_sub_fetch(cell, 20, __ATOMIC_ACQUIRE); \
        trace = trace * 3 + __atomic_fetch_and(cell, -6, __ATOMIC_RELEASE); \
        trace = trace * 3 + __atomic_fetch_or(cell, 9, __ATOMIC_ACQ_REL); \
        trace = trace * 3 + __atomic_fetch_xor(cell, 0x55, ORDER); \
        trace = trace * 3 + __atomic_fetch_nand(cell, 0x3c, ORDER); \
        trace = trace * 3 + __atomic_compare_exchange_n(cell, &expected, 2, 0, ORDER, ORDER); \
        trace = trace * 3 + __atomic_compare_exchange_n(cell, &expected, -3, 0, ORDER, ORDER); \
        __atomic_thread_fence(ORDER); \
        __atomic_store_n(cell, __atomic_load_n(cell, ORDER) - at, ORDER); \
        if (at == 3) printf("%lld: %lld %lld %lld %lld\n", trace, \
                            0LL + cells[0], 0LL + cells[1], 0LL + cells[2], 0LL + cells[3]); \
    }

static struct { unsigned char byte, other; unsigned short half; unsigned word; long long wide; } counters;

static void *count(void *unused) {
    for (int i = 0; i < 20001; i++) {
        __atomic_fetch_add(&counters.byte, 1, ORDER), __atomic_fetch_sub(&counters.other, 1, ORDER);
        __atomic_fetch_add(&counters.half, 1, ORDER), __atomic_fetch_add(&counters.word, 1, ORDER);
        __atomic_fetch_add(&counters.wide, 1LL << 32, ORDER);
    }
    return unused;
}

int main(void) {
    EXERCISE(signed char) EXERCISE(unsigned short) EXERCISE(int) EXERCISE(long long)
    pthread_t thread;
    pthread_create(&thread, 0, count, 0), count(0), pthread_join(thread, 0);
    printf("%d %d %d %d %lld\n", counters.byte, counters.other, counters.half, counters.word, counters.wide >> 32);
}

// output: -229454: -3 -4 -5 -6
// output: 214466482: 65533 65532 65531 65530
// output: -229454: -3 -4 -5 -6
// output: -229454: -3 -4 -5 -6
// output: 66 190 40002 40002 40002
