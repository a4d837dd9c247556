// Unwinding through frames of both compilers, with cleanups, rethrows and values that live into a handler.
// companion: exceptions.cpp
#include <stdexcept>

#include "both_ways.h"

namespace {
struct Guard {
    const char *name;
    ~Guard() { printf("~%s ", name); }
};
}

FUNCTION(long, fail, int kind) {
    if (kind == 1) throw 7;
    if (kind == 2) throw std::out_of_range("range");
    if (kind == 3) throw 2.5;
    return kind;
}

FUNCTION(long, descend, int depth, int kind) {
    if (depth == 0) return THERE(fail)(kind);
    volatile char *scratch = static_cast<char *>(__builtin_alloca(depth * 500));
    scratch[0] = 1;
    return THERE(descend)(depth - 1, kind) + scratch[0];
}

FUNCTION(long, guarded, int kind) {
    Guard outer{"outer"};
    try {
        Guard inner{"inner"};
        return THERE(descend)(12, kind);
    } catch (int) {
        printf("again ");
        throw;
    }
}

EXERCISE {
    volatile double seed = 1.5;
    double real = seed;
    long total = 0;
    for (int kind = 0; kind < 4; kind++) {
        try {
            real *= 2;
            total += THERE(guarded)(kind);
            puts("returned");
        } catch (int code) {
            printf("int %d\n", code), total += code;
        } catch (const std::logic_error &error) {
            printf("%s %g\n", error.what(), real);
        } catch (...) {
            printf("other %ld %g\n", total, real);
        }
    }
}

// output: ~inner ~outer returned
// output: ~inner again ~outer int 7
// output: ~inner ~outer range 12
// output: ~inner ~outer other 19 24
// output: ~inner ~outer returned
// output: ~inner again ~outer int 7
// output: ~inner ~outer range 12
// output: ~inner ~outer other 19 24
