// The integer intrinsics at the edges of each width, against exact arithmetic that GCC compiles.
// companion: intrinsic_integers.c
// output: 0 wrong of 110400
// only: 64-bit
#include <stdio.h>

typedef unsigned long long u64;

enum operation { ADD, SUB, MUL, ADD_SAT, SUB_SAT, SHL_SAT, MIN, MAX, CMP, MUL_FIX, FSHL, FSHR, ABS };

void check(enum operation operation, int is_signed, int bits, u64 a, u64 b, u64 count, u64 got, int wrapped);
void summary(void);

#ifdef COMPANION

static int wrong, total;

static __int128 number(u64 value, int is_signed, int bits) {
    value <<= 64 - bits;
    return is_signed ? (__int128)((long long)value >> (64 - bits)) : (__int128)(value >> (64 - bits));
}

void check(enum operation operation, int is_signed, int bits, u64 a, u64 b, u64 count, u64 got, int wrapped) {
    __int128 x = number(a, is_signed, bits), y = number(b, is_signed, bits), exact = 0;
    __int128 greatest = ((__int128)1 << (bits - is_signed)) - 1, least = is_signed ? ~greatest : 0;
    unsigned __int128 joined = (unsigned __int128)x << bits | y, product = (unsigned __int128)x * y;
    switch (operation) {
    case ADD: case ADD_SAT: exact = x + y; break;
    case SUB: case SUB_SAT: exact = x - y; break;
    case MUL: exact = product; break;
    case SHL_SAT: exact = x * ((__int128)1 << count); break;
    case MIN: exact = x < y ? x : y; break;
    case MAX: exact = x > y ? x : y; break;
    case CMP: exact = (x > y) - (x < y); break;
    case MUL_FIX: exact = is_signed ? (__int128)product >> 3 : (__int128)(product >> 3); break;
    case FSHL: exact = joined << number(count, 0, bits) % bits >> bits; break;
    case FSHR: exact = joined >> number(count, 0, bits) % bits; break;
    case ABS: exact = x < 0 ? -x : x; break;
    }
    int overflows = exact < least || exact > greatest;
    if (overflows && (operation == MUL_FIX || (operation >= ADD_SAT && operation <= SHL_SAT)))
        exact = exact < least ? least : greatest;
    total++;
    if (number(got ^ exact, 0, bits) == 0 && (operation > MUL || wrapped == overflows)) return;
    if (wrong++ < 10)
        printf("operation %d on %c%d %llx, %llx, %llx gave %llx, %d\n", operation, "us"[is_signed], bits, a, b, count,
               got, wrapped);
}

void summary(void) { printf("%d wrong of %d\n", wrong, total); }

#else

#define INTRINSIC(type, name, suffix, ...) type name(__VA_ARGS__) __asm__("llvm." suffix)

// `s` is `s` or `u`, as in the intrinsics' names.
#define OF_SIGN(s, is_signed, T, bits)                                                 \
    INTRINSIC(T, s##add##bits, #s "add.sat.i" #bits, T, T);                            \
    INTRINSIC(T, s##sub##bits, #s "sub.sat.i" #bits, T, T);                            \
    INTRINSIC(T, s##shl##bits, #s "shl.sat.i" #bits, T, T);                            \
    INTRINSIC(T, s##min##bits, #s "min.i" #bits, T, T);                                \
    INTRINSIC(T, s##max##bits, #s "max.i" #bits, T, T);                                \
    INTRINSIC(T, s##cmp##bits, #s "cmp.i" #bits ".i" #bits, T, T);                     \
    INTRINSIC(T, s##fix##bits, #s "mul.fix.sat.i" #bits, T, T, int);                   \
    static void s##_sign##bits(u64 a, u64 b) {                                         \
        T x = a, y = b, result;                                                        \
        int wrapped;                                                                   \
        OVERFLOWS(is_signed, bits, y);                                                 \
        OVERFLOWS(is_signed, bits, (T)5);                                              \
        OVERFLOWS(is_signed, bits, (T)-3);                                             \
        OVERFLOWS(is_signed, bits, (T)(1ull << (bits - 1)));                           \
        check(ADD_SAT, is_signed, bits, a, b, 0, s##add##bits(x, y), 0);               \
        check(SUB_SAT, is_signed, bits, a, b, 0, s##sub##bits(x, y), 0);               \
        check(SUB_SAT, is_signed, bits, a, -3, 0, s##sub##bits(x, -3), 0);             \
        check(SHL_SAT, is_signed, bits, a, 0, b % bits, s##shl##bits(x, b % bits), 0); \
        check(MIN, is_signed, bits, a, b, 0, s##min##bits(x, y), 0);                   \
        check(MAX, is_signed, bits, a, b, 0, s##max##bits(x, y), 0);                   \
        check(CMP, is_signed, bits, a, b, 0, s##cmp##bits(x, y), 0);                   \
        check(MUL_FIX, is_signed, bits, a, b, 0, s##fix##bits(x, y, 3), 0);            \
    }

#define OVERFLOWS(is_signed, bits, y)                                                                       \
    wrapped = __builtin_add_overflow(x, y, &result), check(ADD, is_signed, bits, a, y, 0, result, wrapped); \
    wrapped = __builtin_sub_overflow(x, y, &result), check(SUB, is_signed, bits, a, y, 0, result, wrapped); \
    wrapped = __builtin_mul_overflow(x, y, &result), check(MUL, is_signed, bits, a, y, 0, result, wrapped)

#define OF_WIDTH(bits)                                                                      \
    typedef unsigned _BitInt(bits) word##bits;                                              \
    OF_SIGN(s, 1, _BitInt(bits), bits)                                                      \
    OF_SIGN(u, 0, word##bits, bits)                                                         \
    INTRINSIC(word##bits, left##bits, "fshl.i" #bits, word##bits, word##bits, word##bits);  \
    INTRINSIC(word##bits, right##bits, "fshr.i" #bits, word##bits, word##bits, word##bits); \
    static void all##bits(u64 a, u64 b) {                                                   \
        word##bits x = a, y = b;                                                            \
        s_sign##bits(a, b), u_sign##bits(a, b);                                             \
        check(FSHL, 0, bits, a, b, a + b, left##bits(x, y, a + b), 0);                      \
        check(FSHR, 0, bits, a, b, a + b, right##bits(x, y, a + b), 0);                     \
        check(FSHL, 0, bits, a, a, b, left##bits(x, x, y), 0);                              \
        check(FSHR, 0, bits, a, a, b, right##bits(x, x, y), 0);                             \
        check(FSHR, 0, bits, a, b, 3, right##bits(x, y, 3), 0);                             \
        check(ABS, 1, bits, a, 0, 0, __builtin_elementwise_abs((_BitInt(bits))x), 0);       \
    }

OF_WIDTH(8) OF_WIDTH(16) OF_WIDTH(21) OF_WIDTH(32) OF_WIDTH(33) OF_WIDTH(64)

// The numbers around zero, the square root of the range, its middle and a fifth of it.
static u64 edge(int bits, int index) {
    u64 centres[] = {0, 1ull << bits / 2, 1ull << (bits - 1), (1ull << (bits - 1)) / 5, -(1ull << (bits / 2 - 1))};
    return centres[index / 4] + index % 4 - 2;
}

int main(void) {
    static void (*volatile const checks[])(u64, u64) = {all8, all16, all21, all32, all33, all64};
    static const int widths[] = {8, 16, 21, 32, 33, 64};
    for (int width = 0; width < 6; width++)
        for (int pair = 0; pair < 400; pair++)
            checks[width](edge(widths[width], pair / 20), edge(widths[width], pair % 20));
    summary();
}

#endif
