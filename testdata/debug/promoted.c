// -Og: variables that have left memory, and calls that resparc inlined itself.

struct point { int x, y; double weight; };
struct large { long words[5]; };

volatile int last;
__attribute__((noinline)) void at(int value) {
    __asm__ volatile("flushw"); // QEMU hides the windows that are not in memory.
    last = value;
}

static int leaf(int seed) {
    int twice = seed * 2;
    at(twice);
    return twice + seed;
}

__attribute__((always_inline)) static inline int middle(int base, int *out) {
    int kept[2] = {base, base + 1};
    int got = leaf(kept[last & 1]);
    *out = got;
    return got + base;
}

__attribute__((noinline)) long heavy(struct large copy) {
    at(0);
    return copy.words[4];
}

__attribute__((noinline)) int walk(int count) {
    struct point point = {count, 7, 0.5};
    int total = 0, result;
    for (int turn = 0; turn < count; turn++) {
        total += turn * 10;
        point.y += turn;
        at(turn);
    }
    total += middle(count, &result);
    at(result);
    return total + point.x + point.y + result + count;
}

int main(void) {
    struct large large = {{1, 2, 3, 4, 5}};
    return walk(last + 3) + heavy(large);
}

// gdb: break walk
// gdb: continue
// shows: walk (count=3)
// gdb: break 36 if turn == 2
// gdb: continue
// gdb: info locals
// shows: turn = 2
// shows: total = 30
// shows: point = {x = 3, y = 10, weight = 0.5}
// gdb: break 14
// gdb: continue
// shows: leaf (seed=3) at promoted.c:14
// gdb: tbreak at
// gdb: continue
// gdb: next
// gdb: backtrace
// shows: at (value=6)
// shows: leaf (seed=3) at promoted.c:14
// shows: middle (base=3, out=<optimized out>) at promoted.c:20
// shows: walk (count=3) at promoted.c:38
// shows: main () at promoted.c:45
// gdb: up
// gdb: print twice
// shows: = 6
// gdb: up
// gdb: print kept
// shows: = {3, 4}
// gdb: break 39
// gdb: continue
// gdb: print result
// shows: = 9
// gdb: print total
// shows: = 42
// gdb: break 26
// gdb: continue
// gdb: print copy
// shows: words = {1, 2, 3, 4, 5}
