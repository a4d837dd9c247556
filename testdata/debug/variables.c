// Optimised variables: in a register, in a spill slot, and in the window of a caller.

static volatile long sink;

// QEMU shows gdb a caller's window only once it is in memory.
__attribute__((noinline)) static long probe(long reading) {
    asm volatile("flushw");
    sink = reading;
    return sink;
}

static inline double scaled(long amount, double factor) {
    long offset = amount + 11;
    return probe(offset) * factor + offset;
}

__attribute__((noinline)) long measure(long count, double rate) {
    long kept = count * sink;
    double result = scaled(count, rate * 2);
    return result + kept + count;
}

int main(void) {
    sink = 6;
    long base = sink;
    return measure(base + 1, sink / 4.0) + base == 0;
}

// gdb: break 8
// gdb: continue
// gdb: print reading
// shows: = 18
// gdb: info address reading
// shows: a variable in $
// gdb: backtrace
// shows: in scaled (amount=7, factor=3) at variables.c:14
// shows: measure (count=7, rate=
// shows: in main () at variables.c:26
// gdb: up
// gdb: print offset
// shows: = 18
// gdb: info address factor
// shows: DW_OP_fbreg
// gdb: up
// gdb: print kept
// shows: = 42
// gdb: up
// gdb: print base
// shows: = 6
