#pragma once

#define SCALE 3
#define NEVER_USED 1
#define SAME(x) x

#if 0
int switched_off(void) {
    return 1;
}
#endif

typedef struct point {
    int x, y;
} point;

SAME(struct wrapped {
    int first;
    int second;
};)

struct only_cast { long a; };
struct later_cast { long b; };
enum colour { RED, GREEN };
enum size { SMALL, LARGE };

int puts(const char *);

static inline int twice(int n) {
    return 2 * n;
}

static inline int idle_leaf(int n) {
    return n - 5;
}

static inline int idle(int n) {
    return idle_leaf(n) + puts("idle");
}
