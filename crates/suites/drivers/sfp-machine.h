// What libgcc's soft-fp asks of a machine. Words of 32 bits serve both widths.
#define NO_ASM
void abort(void);
#define _FP_W_TYPE_SIZE 32
#define _FP_W_TYPE unsigned
#define _FP_WS_TYPE int
#define _FP_I_TYPE int

#define __BIG_ENDIAN 4321
#define __BYTE_ORDER __BIG_ENDIAN

#define _FP_MUL_MEAT_S(r, x, y) _FP_MUL_MEAT_1_wide(_FP_WFRACBITS_S, r, x, y, umul_ppmm)
#define _FP_MUL_MEAT_D(r, x, y) _FP_MUL_MEAT_2_wide(_FP_WFRACBITS_D, r, x, y, umul_ppmm)
#define _FP_MUL_MEAT_Q(r, x, y) _FP_MUL_MEAT_4_wide(_FP_WFRACBITS_Q, r, x, y, umul_ppmm)
#define _FP_DIV_MEAT_S(r, x, y) _FP_DIV_MEAT_1_udiv_norm(S, r, x, y)
#define _FP_DIV_MEAT_D(r, x, y) _FP_DIV_MEAT_2_udiv(D, r, x, y)
#define _FP_DIV_MEAT_Q(r, x, y) _FP_DIV_MEAT_4_udiv(Q, r, x, y)

// As in the hardware, a new NaN has every bit set but its sign, and an operand's NaN is passed on.
#define _FP_NANFRAC_S (2 * _FP_QNANBIT_S - 1)
#define _FP_NANFRAC_D (2 * _FP_QNANBIT_D - 1), -1
#define _FP_NANFRAC_Q (2 * _FP_QNANBIT_Q - 1), -1, -1, -1
#define _FP_NANSIGN_S 0
#define _FP_NANSIGN_D 0
#define _FP_NANSIGN_Q 0
#define _FP_KEEPNANFRACP 1
#define _FP_QNANNEGATEDP 0
#define _FP_TININESS_AFTER_ROUNDING 0
#define _FP_CHOOSENAN(format, words, r, x, y, operator) \
    do { r##_s = y##_s, r##_c = FP_CLS_NAN; _FP_FRAC_COPY_##words(r, y); } while (0)

// GCC's comparisons give a word.
#define CMPtype long

#ifdef __arch64__
typedef __int128 TItype;
typedef unsigned __int128 UTItype;
#define TI_BITS 128
#endif

#define strong_alias(name, other) extern __typeof(name) other __attribute__((alias(#name)));
