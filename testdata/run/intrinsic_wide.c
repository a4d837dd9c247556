// Overflow checks on 128-bit integers, against GCC's.
// companion: intrinsic_wide.c
// output: 0 wrong of 6912
// only: 64-bit
#include <stdio.h>

typedef __int128 wide;

#ifdef COMPANION
#define SIDE expected
#else
#define SIDE got
#endif

#define CHECKED(T, operation, y) \
    out[1] = __builtin_##operation##_overflow((T)operands[0], (T)(y), (T *)out), out += 2
#define ALL(T, y) CHECKED(T, add, y), CHECKED(T, sub, y), CHECKED(T, mul, y)

void SIDE(wide *out, const wide *operands) {
    ALL(wide, operands[1]), ALL(unsigned __int128, operands[1]);
    ALL(wide, 10), ALL(unsigned __int128, 10);
}

#ifdef COMPANION

void got(wide *out, const wide *operands);

static wide edge(int index) {
    const wide one = 1, centres[] = {0, one << 63, one << 64, -(one << 64), one << 127, -((one << 127) / 10)};
    return (unsigned __int128)centres[index / 4] + index % 4 - 2;
}

int main(void) {
    int wrong = 0, total = 0;
    for (int pair = 0; pair < 24 * 24; pair++) {
        wide operands[] = {edge(pair / 24), edge(pair % 24)}, ours[24], theirs[24];
        got(ours, operands), expected(theirs, operands);
        for (int at = 0; at < 24; at += 2, total++)
            wrong += ours[at] != theirs[at] || ours[at + 1] != theirs[at + 1];
    }
    printf("%d wrong of %d\n", wrong, total);
}

#endif
