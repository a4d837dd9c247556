// Built by GCC. It loads the library that its argument names.
#include <dlfcn.h>
#include <stdio.h>

int level = 2, host_only = 3;

const char *name(void) { return "host"; }

static double twice(double x) { return 2 * x; }

int main(int count, char **arguments) {
    void *library = dlopen(arguments[1], RTLD_NOW);
    if (!library) return fputs(dlerror(), stderr), 1;
    double (*serve)(int, double (*)(double)) = dlsym(library, "serve");
    double sum = 0;
    for (int request = 0; request < 5; request++) sum += serve(request, twice);
    printf("%g %ld\n", sum, *(long *)dlsym(library, "calls"));
}

// output: loaded
// output: host 2 3
// output: 2 101
// output: ready
// output: 3
// output: 22.5 5
