// A shared library with a constructor, thread-local storage, a jump table, and symbols that its host replaces.
#include <stdio.h>

int level = 1;
extern int host_only;
__thread long calls;
static __thread long total = 100;
static int is_ready;

__attribute__((constructor)) static void prepare(void) { is_ready = printf("loaded\n"); }

__attribute__((weak)) const char *name(void) { return "library"; }

double serve(int request, double (*scale)(double)) {
    calls++, total += request;
    switch (request) {
        case 0: printf("%s %d %d\n", name(), level, host_only); break;
        case 1: printf("%ld %ld\n", calls, total); break;
        case 2: puts(is_ready ? "ready" : "not ready"); break;
        case 3: putchar('3'); break;
        case 4: putchar('\n'); break;
    }
    return scale(request + 0.25);
}
