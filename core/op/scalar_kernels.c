/* Kernels for wide and narrow numbers, complex numbers and pairs. */
#include "core/op/kernels_private.h"

#include "core/datatype/numbers_private.h"

#define APPLY_SUM(a, b) ((a) + (b))
#define APPLY_PROD(a, b) ((a) * (b))
#define APPLY_MIN(a, b) ((a) < (b) ? (a) : (b))
#define APPLY_MAX(a, b) ((a) > (b) ? (a) : (b))
#define APPLY_BAND(a, b) ((a) & (b))
#define APPLY_BOR(a, b) ((a) | (b))
#define APPLY_BXOR(a, b) ((a) ^ (b))
#define APPLY_LAND(a, b) ((a) && (b))
#define APPLY_LOR(a, b) ((a) || (b))
#define APPLY_LXOR(a, b) (!(a) != !(b))

#define KERNEL(name) static void name(const void *left, const void *right, void *out, int64_t count)
#define UNALIGNED __attribute__((aligned(1), may_alias))

#define DEFINE_REAL(operation, number, type)                                                                 \
    KERNEL(operation##_##number)                                                                             \
    {                                                                                                        \
        typedef type item UNALIGNED;                                                                         \
        for (int64_t i = 0; i < count; i++)                                                                  \
            ((item *)out)[i] = APPLY_##operation(((const item *)left)[i], ((const item *)right)[i]);         \
    }
#define ADD_REAL(operation, number, type)                                                                    \
    tenon_op_kernels.real[TENON_NUMBER_##number][TENON_ARITHMETIC_##operation] = operation##_##number;

#define DEFINE_COMPLEX(number, type)                                                                         \
    KERNEL(complex_sum_##number)                                                                             \
    {                                                                                                        \
        tenon_op_kernels.real[TENON_NUMBER_##number][TENON_ARITHMETIC_SUM](left, right, out, 2 * count);     \
    }                                                                                                        \
    KERNEL(complex_product_##number)                                                                         \
    {                                                                                                        \
        typedef type part UNALIGNED;                                                                         \
        const part *a = left;                                                                                \
        const part *b = right;                                                                               \
        for (part *product = out; count > 0; count--, a += 2, b += 2, product += 2) {                        \
            part real = a[0] * b[0] - a[1] * b[1];                                                           \
            product[1] = a[0] * b[1] + a[1] * b[0];                                                          \
            product[0] = real;                                                                               \
        }                                                                                                    \
    }
#define ADD_COMPLEX(number, type)                                                                            \
    tenon_op_kernels.complex[TENON_NUMBER_##number][TENON_ARITHMETIC_SUM] = complex_sum_##number;            \
    tenon_op_kernels.complex[TENON_NUMBER_##number][TENON_ARITHMETIC_PROD] = complex_product_##number;

/* Members are copied one by one, since the padding after the last pair may not be the caller's. */
#define DEFINE_LOCATION(name, type, beats)                                                                   \
    KERNEL(name)                                                                                             \
    {                                                                                                        \
        struct aligned_pair {                                                                                \
            type value;                                                                                      \
            int index;                                                                                       \
        };                                                                                                   \
        typedef type value UNALIGNED;                                                                        \
        typedef int index UNALIGNED;                                                                         \
        enum { STEP = sizeof(struct aligned_pair), INDEX = offsetof(struct aligned_pair, index) };           \
        for (int64_t at = 0; at < count * STEP; at += STEP) {                                                \
            value a = *(const value *)((const char *)left + at);                                             \
            value b = *(const value *)((const char *)right + at);                                            \
            int a_index = *(const index *)((const char *)left + at + INDEX);                                 \
            int b_index = *(const index *)((const char *)right + at + INDEX);                                \
            bool a_wins = a beats b || (a == b && a_index < b_index);                                        \
            *(value *)((char *)out + at) = a_wins ? a : b;                                                   \
            *(index *)((char *)out + at + INDEX) = a_wins ? a_index : b_index;                               \
        }                                                                                                    \
    }
#define DEFINE_PAIR(number, type)                                                                            \
    DEFINE_LOCATION(minloc_##number, type, <)                                                                \
    DEFINE_LOCATION(maxloc_##number, type, >)
#define ADD_PAIR(number, type)                                                                               \
    tenon_op_kernels.with_int_index[TENON_NUMBER_##number][TENON_ARITHMETIC_MINLOC] = minloc_##number;       \
    tenon_op_kernels.with_int_index[TENON_NUMBER_##number][TENON_ARITHMETIC_MAXLOC] = maxloc_##number;

#define DEFINE_COMPARISON(number, type)                                                                      \
    static int compare_##number(const void *first, const void *second)                                       \
    {                                                                                                        \
        typedef type item UNALIGNED;                                                                         \
        item a = *(const item *)first;                                                                       \
        item b = *(const item *)second;                                                                      \
        return (a > b) - (a < b);                                                                            \
    }
#define ADD_COMPARISON(number, type) tenon_op_kernels.compare[TENON_NUMBER_##number] = compare_##number;

/* In the lists below, X is DEFINE_ or ADD_. */
/* clang-format off */
#define FLOATING(X, number, type) X##COMPLEX(number, type) X##COMPARISON(number, type)
#define SCALAR_FLOATING(X, number, type) \
    FLOATING(X, number, type) \
    X##REAL(SUM, number, type) X##REAL(PROD, number, type) X##REAL(MIN, number, type) X##REAL(MAX, number, type)

#define COMMON(X) \
    X##COMPARISON(I8, int8_t) X##COMPARISON(I16, int16_t) X##COMPARISON(I32, int32_t) X##COMPARISON(I64, int64_t) \
    X##COMPARISON(U8, uint8_t) X##COMPARISON(U16, uint16_t) X##COMPARISON(U32, uint32_t) \
    X##COMPARISON(U64, uint64_t) \
    FLOATING(X, F32, float) FLOATING(X, F64, double) \
    SCALAR_FLOATING(X, LONG_DOUBLE, long double) SCALAR_FLOATING(X, F128, tenon_float128) \
    X##PAIR(I16, int16_t) X##PAIR(I32, int32_t) X##PAIR(I64, int64_t) \
    X##PAIR(F32, float) X##PAIR(F64, double) X##PAIR(LONG_DOUBLE, long double)

#ifdef TENON_HAS_FLOAT16
#define FLOAT16(X) SCALAR_FLOATING(X, F16, tenon_float16)
#else
#define FLOAT16(X)
#endif

#ifdef TENON_HAS_INT128
#define INT128(X) \
    X##COMPARISON(I128, __int128_t) X##REAL(MIN, I128, __int128_t) X##REAL(MAX, I128, __int128_t) \
    X##REAL(SUM, I128, __uint128_t) X##REAL(PROD, I128, __uint128_t) \
    X##REAL(BAND, I128, __uint128_t) X##REAL(BOR, I128, __uint128_t) X##REAL(BXOR, I128, __uint128_t) \
    X##REAL(LAND, I128, __uint128_t) X##REAL(LOR, I128, __uint128_t) X##REAL(LXOR, I128, __uint128_t)
#else
#define INT128(X)
#endif
/* clang-format on */

COMMON(DEFINE_)
FLOAT16(DEFINE_)
INT128(DEFINE_)

void tenon_op_add_scalar_kernels(void)
{
    COMMON(ADD_)
    FLOAT16(ADD_)
    INT128(ADD_)
}
