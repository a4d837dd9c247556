// The tests of the front end edit this file. It has each thing that clang numbers or orders by first use.
#include "parts.h"
#include "padding.h"

static const int FOLDED = 7;
static int counter;
int tentative;
int *literal = (int[]){ 1, 2 };
__attribute__((section("table"))) int row_b = 2, row_a = 1;
int exported(int);

static int helper(int n) {
    static int calls;
    return n + calls++;
}

static int in_table(int n) {
    return n ^ 1;
}

static inline int in_idle_table(int n) {
    return n ^ 2;
}

static int (*const table[])(int) = { in_table };
static __attribute__((unused)) int (*const idle_table[])(int) = { in_idle_table };

int first(point *p, int n) {
    struct { int kept; } local = { n };
    puts("shared");
    n += helper(n);
    return p->x * SCALE + local.kept + table[n & 0](n);
}

int old_style(a, b) int a; char *b;
{
    return a + b[0];
}

int second(struct wrapped *w, void *any) {
    static int calls = 1;
    { static int calls = 2; counter += calls++; }
    puts("second");
    puts("shared");
    puts(__func__);
#if SCALE > 2
    counter += GREEN;
#else
    counter -= 1;
#endif
    return w->second + calls++ + FOLDED + !(struct only_cast *)any;
}

int line(void) { return __LINE__; }

int declares(void) {
    extern int elsewhere;
    return elsewhere;
}

int größe(int n) {
    static int zähler;
    return SAME(twice(n) +
        zähler++);
}

int exported(int n) {
    return n + counter + tentative;
}
