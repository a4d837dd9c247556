// Vectors, alternatives and the frame's own registers as operands, and the escapes that clang writes.
// flags: -ffixed-g4
// only: 64-bit
#include <stdio.h>

#define APART __attribute__((noinline))

typedef short shorts __attribute__((vector_size(8)));
typedef short pair __attribute__((vector_size(4)));
typedef int ints __attribute__((vector_size(16)));
struct large { long a[5]; };

register long global __asm__("g4");
register unsigned long stack_pointer __asm__("sp");

APART shorts added(shorts a, shorts b) {
    __asm__("fpadd16 %0, %1, %0" : "+e"(a) : "e"(b));
    return a;
}

APART pair bumped(pair a) {
    __asm__("fpadd16s %0, %0, %0" : "+f"(a));
    __asm__("add %0, 1, %0" : "+r"(a));
    return a;
}

APART float sign_flipped(float x, int leave) {
    __asm__ goto("brnz %2, %l[left]; xor %0, %1, %0" : "+r"(x) : "r"(0x80000000), "r"((long)leave) : : left);
    return x;
left:
    return 2 * x;
}

APART int halved_in_floats(int n) {
    __asm__ goto("fitos %0, %0; fmuls %0, %1, %0; ba %l[done]; fstoi %0, %0" : "+&f"(n) : "f"(.5f) : : done);
    return 0;
done:
    return n;
}

APART long alternatives(long a, struct large s, ints v) {
    __asm__("add %1, %2, %0" : "=r,r"(a) : "r,r"(a), "I,r"(100000L));
    __asm__("add %1, %2, %0" : "=r,r"(a) : "r,r"(a), "I,r"(a));
    __asm__ volatile("" : "+r,m"(s) : : "memory");
    __asm__ volatile("" : : "r,m"(v) : "memory");
    struct large copy;
    __asm__("" : "=r,m"(copy) : "0,0"(s));
    return a + copy.a[4] + v[3];
}

APART long escapes(void) {
    long n;
    __asm__ volatile("membar #StoreLoad|#LoadLoad; mov 1|4, %0; {add|sub} %0, 10, %0" : "=r"(n));
    return n;
}

APART void frame_registers(void) {
    register unsigned long fp __asm__("i6"), from __asm__("i7"), here __asm__("o7");
    __asm__("" : "=r"(fp), "=r"(from));
    printf("%d %d ", fp + 2047 == (unsigned long)__builtin_frame_address(0),
           from == (unsigned long)__builtin_return_address(0));
    unsigned long pc;
    __asm__ volatile("call 1f; nop; 1: rd %%pc, %1" : "=r"(here), "=r"(pc));
    printf("%ld ", pc - here);
    __asm__ volatile("" : "+r"(stack_pointer));
    printf("%d\n", stack_pointer % 16 == 1 && fp - stack_pointer - 176 < 512);
}

APART void count(void) { global += 2; }

// A collector finds its callers' registers on the stack after this.
APART int flushes(unsigned long returns_to) {
    __builtin_unwind_init();
    return ((volatile unsigned long *)__builtin_frame_address(0))[15] == returns_to;
}

APART int flushed(void) { return 2 * flushes((unsigned long)__builtin_return_address(0)); }

int main(void) {
    shorts s = added((shorts){1, 2, 3, -4}, (shorts){10, 20, 30, 40});
    pair p = bumped((pair){3, 4});
    printf("%d %d %d %d\n", s[0], s[3], p[0], p[1]);
    printf("%g %g %d\n", sign_flipped(1.5f, 0), sign_flipped(1.5f, 1), halved_in_floats(42));
    printf("%ld %ld\n", alternatives(1, (struct large){{[4] = 30}}, (ints){0, 0, 0, 400}), escapes());
    frame_registers();
    global = 5;
    count();
    count();
    printf("%ld ", global);
    printf("%d\n", flushed());
}

// output: 11 36 6 9
// output: -1.5 -3 21
// output: 200432 15
// output: 1 1 8 1
// output: 9 2
