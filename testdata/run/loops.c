// Loops whose indices become stepped registers: nests, strides, early exits, wrapping and many arrays at once.
#include "opaque.h"

enum { N = 12 };
static long long a[N * N], b[N * N], c[N * N];
static struct Point { short x, y, z; } points[N];

APART static void multiply(int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            long long sum = 0;
            for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

APART static void smooth(int width, int height, const long long *in, long long *out) {
    for (int y = 1; y < height - 1; y++)
        for (int x = 1; x < width - 1; x++) {
            int at = y * width + x;
            out[at] = in[at - 1] + 2 * in[at + 1] + 3 * in[at - width] + 4 * in[at + width];
        }
}

APART static void backwards(long long n, const long long *from) {
    for (long long i = n; i != 0; i--) points[n - i] = (struct Point){from[i], from[2 * i + 1], 7 * i};
}

// Eight times this limit wraps to a small number.
APART static long long until_negative(const long long *from, unsigned long long limit) {
    long long sum = 0;
    for (unsigned long long i = 0; i != limit && from[i] >= 0; i++) sum += from[i];
    return sum;
}

APART static long long wrapping_index(const long long *from, unsigned start, unsigned char low, unsigned n) {
    long long sum = 0;
    for (unsigned i = 0; i < n; i++) sum = 3 * sum + from[start + i + 4] + from[(unsigned char)(low + i) / 2];
    return sum;
}

APART static void around_calls(const long long *from, int n, int stride) {
    for (int i = 0; i < n; i++) printf(" %lld/%d", from[i * stride], i * stride);
    putchar('\n');
}

APART static void show(const long long *from) {
    unsigned long long hash = 0;
    for (int i = 0; i < N * N; i++) hash = hash * 31 + from[i];
    printf("%llx\n", hash);
}

int main(void) {
    for (int i = 0; i < N * N; i++) a[i] = i * i % 23, b[i] = 9 - i;
    for (int n = 0; n <= N; n += 1 + n) {
        multiply(OPAQUE(n));
        show(c);
        smooth(OPAQUE(n), OPAQUE(N), OPAQUE(&a[0]), OPAQUE(&c[0]));
        show(c);
        backwards(OPAQUE(n), OPAQUE(&a[0]));
        for (int i = 0; i < n; i++) printf("%d,%d,%d ", points[i].x, points[i].y, points[i].z);
        printf("%lld ", until_negative(OPAQUE(&b[0]), OPAQUE((1ULL << 61) + n)));
        printf("%lld\n", wrapping_index(OPAQUE(&a[0]), OPAQUE(-4u), OPAQUE(253), OPAQUE(n)));
        around_calls(OPAQUE(&a[100]), OPAQUE(n), OPAQUE(n - 5));
    }
}

// output: 0
// output: 0
// output: 45 0
// output:
// output: 0
// output: 0
// output: 1,9,7 45 6
// output:  18/0
// output: f288f082c8bb7a34
// output: 521cdfd3b350932d
// output: 9,3,21 4,2,14 1,9,7 45 85
// output:  18/0 13/-2 16/-4
// output: b1583b9b3d178b1b
// output: a19b2be32a300c03
// output: 3,18,49 13,8,42 2,6,35 16,12,28 9,3,21 4,2,14 1,9,7 45 7295
// output:  18/0 8/2 6/4 12/6 3/8 2/10 9/12
