// An overrun reaches the canary, which is checked before the function returns.
// flags: -fstack-protector-strong
// status: 3
#include <stdlib.h>
#include <string.h>

#include "opaque.h"

void __stack_chk_fail(void) {
    puts("caught");
    exit(3);
}

APART static int fill(size_t count) {
    char buffer[32];
    memset(OPAQUE(&buffer[0]), 'x', count);
    return buffer[0];
}

int main(void) {
    printf("%c\n", fill(OPAQUE(32)));
    printf("%c\n", fill(OPAQUE(48)));
}

// output: x
// output: caught
