// Values that do not fill their bytes, and qualifiers that older versions of DWARF lack.

// gdb: break main
// gdb: continue

_BitInt(17) odd = -5;
unsigned _BitInt(3) tiny = 5;
// gdb: print odd
// shows: = -5
// gdb: print (int) tiny
// shows: = 5

struct { char lead; unsigned three : 3; int seven : 7; long forty : 40; } fields = {1, 5, -3, 77};
struct __attribute__((packed)) { unsigned five : 5; int thirty : 30; } packed = {3, -9};
// gdb: print fields
// shows: three = 5, seven = -3, forty = 77}
// gdb: print packed
// shows: {five = 3, thirty = -9}

_Atomic int atomic = 4;
_Atomic int *restrict pointer = &atomic;
// gdb: print *pointer
// shows: = 4

int (*unprototyped)();
// gdb: whatis unprototyped
// shows: int (*)()

int main(void) { return 0; }
