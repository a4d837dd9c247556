// The constrained intrinsics are neither folded, shared, nor moved past a change of the rounding mode.
// flags: -Xclang -fexperimental-strict-floating-point -frounding-math -fno-math-errno
#include <fenv.h>
#include <math.h>
#include <stdio.h>

int main(int count, char **) {
    const int modes[] = {FE_DOWNWARD, FE_UPWARD};
    float three = 3 * count;
    for (int i = 0; i < 2; i++) {
        fesetround(modes[i]);
        float third = 1 / three, constant = 1.f / 3, narrowed = 0.1, root = sqrtf(three - 1);
        float large = -count - 0ull, whole = rintf(three / 2);
        fesetround(FE_TONEAREST);
        printf("%a %a %a %a %a %g ", third, constant, narrowed, root, large, whole);
        printf("%d %d %u\n", third < three, (int)(third - three), (unsigned)fmodf(three + 4, 4));
    }
}

// output: 0x1.555554p-2 0x1.555554p-2 0x1.999998p-4 0x1.6a09e6p+0 0x1.fffffep+63 1 1 -2 3
// output: 0x1.555556p-2 0x1.555556p-2 0x1.99999ap-4 0x1.6a09e8p+0 0x1p+64 2 1 -2 3
