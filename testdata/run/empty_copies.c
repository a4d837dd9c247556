// A copy or a fill of no bytes changes nothing, even in the middle of a variable that could leave memory.
#include "opaque.h"

typedef int Wide __attribute__((vector_size(32)));

APART void copy(Wide *to, const Wide *from, const char *nothing) {
    Wide held = *from;
    __builtin_memcpy((char *)&held + 4, nothing, 0);
    __builtin_memset((char *)&held + 12, 9, (0));
    *to = held;
}

int main(void) {
    Wide from = {1, 2, 3, 4, 5, 6, 7, 8}, to;
    copy(&to, &from, "");
    printf("%d %d %d %d\n", to[0], to[1], to[3], to[7]);
}

// output: 1 2 4 8
