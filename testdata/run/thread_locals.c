// The four models. The dynamic ones call a helper, even from what would be a leaf.
#include <pthread.h>

#include "opaque.h"

#define MODEL(name) __thread __attribute__((tls_model(name)))

MODEL("global-dynamic") long general = 1;
static MODEL("local-dynamic") int local[3] = {2, 3, 4};
MODEL("initial-exec") double initial = 5.5;
MODEL("local-exec") char executable[5000];

APART long step(long by, double real) {
    general += by, local[by % 3] += by, initial += real, executable[4999] += by;
    return by + real;
}

static void *work(void *by) {
    long result = step((long)by, 1.25);
    printf("%ld %ld %d %d %g %d\n", result, general, local[1], local[2], initial, executable[4999]);
    return &general;
}

int main(void) {
    pthread_t thread;
    void *theirs, *ours = work((void *)10);
    pthread_create(&thread, 0, work, (void *)20), pthread_join(thread, &theirs);
    printf("%d %d\n", ours == work((void *)1), ours == theirs);
}

// output: 11 11 13 4 6.75 10
// output: 21 21 3 24 6.75 20
// output: 2 12 14 4 8 11
// output: 1 0
