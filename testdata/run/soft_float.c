// Without a floating-point unit, floats travel in integer registers and routines do the arithmetic.
// flags: -msoft-float
// companion: soft_float.c
#include <stdio.h>

#ifdef COMPANION
typedef union { unsigned long long bits; double value; } wide;
typedef union { unsigned bits; float value; } narrow;
#define D(x) (wide){x}.value
#define S(x) (narrow){x}.value
#define BITS(x) (wide){.value = x}.bits

long long __adddf3(long long a, long long b) { return BITS(D(a) + D(b)); }
long long __extendsfdf2(int a) { return BITS(S(a)); }
long long __floatsidf(int a) { return BITS(a); }
int __mulsf3(int a, int b) { return (narrow){.value = S(a) * S(b)}.bits; }
long long __fixdfdi(long long a) { return D(a); }
long __ltdf2(long long a, long long b) { return D(a) < D(b) ? -1 : D(a) != D(b); }
#else
__attribute__((noinline)) double mixed(float a, int n, double b) { return a * a + (b < 0 ? -b : b) + n; }

int main(int count, char **) {
    printf("%g %lld\n", mixed(1.5f, count, -4.5), (long long)mixed(3, count, .5));
}
#endif

// output: 7.75 10
