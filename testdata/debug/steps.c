// Stepping. Each call of `at` names its own line.

volatile int last;
__attribute__((noinline)) void at(int line) {
    __asm__ volatile("" : : "r"(__builtin_frame_address(1))); // Flushes the windows, which QEMU would hide.
    last = line;
}

__attribute__((always_inline)) static inline void inner(void) {
    at(__LINE__);
    last = 0;
}

__attribute__((noinline)) int walk(int count) {
    at(__LINE__);
    for (int turn = 0; turn < count; turn++) {
        if (turn == last - 14)
            at(__LINE__);
        last += 100000;
        at(15);
    }
    inner();
again:
    at(__LINE__);
    if (last == 1) goto again;
    return count;
}

int main(void) {
    return walk(last + 2) - 2;
}

// gdb: break walk
// gdb: continue
// shows: walk (count=2) at steps.c:15
// gdb: break 19
// gdb: continue
// shows: at steps.c:19
// gdb: next
// shows: at(15);
// gdb: next
// shows: for (int turn
// gdb: next
// shows: if (turn ==
// gdb: next
// shows: 18
// gdb: next
// shows: Breakpoint 2
// gdb: break inner
// gdb: continue
// shows: inner () at steps.c:10
// gdb: tbreak at
// gdb: continue
// gdb: backtrace
// shows: in inner () at steps.c:10
// shows: at steps.c:22
// shows: in main () at steps.c:30
// gdb: break walk:again
// gdb: continue
// shows: at(__LINE__);
// gdb: info line
// shows: Line 24
