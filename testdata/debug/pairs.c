// In 32-bit code a 64-bit variable is in two registers, in two slots, or half in each.

static volatile long long sink;

// QEMU shows gdb a caller's window only once it is in memory.
__attribute__((noinline)) static long long probe(long long reading) {
    asm volatile("ta 3");
    sink = reading;
    return sink;
}

// The last argument starts in the sixth register and ends on the stack.
__attribute__((noinline)) double measure(int small, long long wide, double rate, long long split) {
    long long kept = wide * small;
    float narrow = rate * 2;
    long long seen = probe(kept + split);
    return (seen ^ kept) + wide + split + narrow * rate + small;
}

int main(void) {
    sink = 0x100000002;
    long long base = sink;
    return measure(sink + 1, base, (int)sink / 8.0, -sink) + base == 0;
}

// gdb: break 8
// gdb: continue
// gdb: print/x reading
// shows: = 0x200000004
// gdb: print sizeof(void *)
// shows: = 4
// gdb: backtrace
// shows: in measure (small=3, wide=4294967298, rate=0.25, split=-4294967298) at pairs.c:16
// shows: in main () at pairs.c:23
// gdb: up
// gdb: print/x kept
// shows: = 0x300000006
// gdb: print narrow
// shows: = 0.5
// gdb: up
// gdb: print/x base
// shows: = 0x100000002
