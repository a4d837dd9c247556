// Every kind of C type, in variables that gdb reads from the executable.

#include <stdbool.h>

enum colour { RED, GREEN = 5, BLUE = -2 };
enum wide : unsigned long { TOP = 0xffffffffffffffff };
typedef struct node {
    const char *volatile name;
    struct node *next;
    unsigned low : 3;
    int high : 12;
    union {
        short half;
        unsigned char bytes[2];
    };
    struct hidden *rest;
    long tail[];
} node;

node list = {0, &list, 5, -7, {0x102}};
// gdb: break main
// gdb: continue
// gdb: print list.next->low
// shows: = 5
// gdb: print list.high
// shows: = -7
// gdb: print/d list.bytes
// shows: = {1, 2}
// gdb: whatis list.name
// shows: const char * volatile
// gdb: whatis list.tail
// shows: long []
// gdb: print *list.rest
// shows: <incomplete type>

enum colour colours[2][2] = {{RED, GREEN}, {BLUE, RED}};
enum wide widest = TOP;
// gdb: print colours
// shows: {{RED, GREEN}, {BLUE, RED}}
// gdb: print widest
// shows: = TOP

struct {
    bool yes;
    float single;
    long double quad;
    _Complex double complex;
    __int128 big;
    _Atomic int atomic;
    int __attribute__((vector_size(8))) vector;
} numbers = {true, 1.5, 2.25, __builtin_complex(1.0, 2.0), 7, 8, {9, 10}};
// gdb: print numbers
// shows: {yes = true, single = 1.5, quad = 2.25, complex = 1 + 2i, big = 7, atomic = 8, vector = {9, 10}}

int (*format)(char *restrict, ...);
// gdb: whatis format
// shows: int (*)(char * restrict, ...)

_Thread_local int first = 1, second = 2;
// gdb: info address second
// shows: thread-local variable at offset 0x4

static const int folded = -42;
// gdb: print folded
// shows: = -42

// The optimiser keeps this in one bit, and splits the next.
static int state = 3;
static struct { long left, unused, right; } pair = {1, 2, 3};
// gdb: print state
// shows: = 3
// gdb: print pair.right
// shows: = 3

int sum(int count, ...) {
    static int calls = 11;
    return calls += count;
}
// gdb: print sum::calls
// shows: = 11
// gdb: whatis sum
// shows: int (int, ...)

int main(int count, char **words) {
    if (words[1]) state = 9, pair.left += count, pair.right *= count;
    return folded + state + pair.left + pair.right + sum(count);
}
