// Objects in separate scopes may share a slot, but never with one that is alive around them.
// output: 1 2 3 1
// output: 1 4 3 1
#include <string.h>

#include "opaque.h"

APART static int filled(char *object, size_t bytes, int byte) {
    memset(object, byte, bytes);
    return object[bytes - 1];
}

int main(void) {
    char outer[40];
    filled(outer, sizeof outer, 1);
    for (int turn = 1; turn <= OPAQUE(2); turn++) {
        char around[24];
        int first, second;
        filled(around, sizeof around, 2 * turn);
        {
            char large[500];
            first = filled(large, sizeof large, 3);
        }
        {
            _Alignas(16) char aligned[100];
            second = filled(aligned, sizeof aligned, 1 + OPAQUE((size_t)aligned) % 16);
        }
        printf("%d %d %d %d\n", outer[39], around[0], first, second);
    }
}
