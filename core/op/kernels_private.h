/* The loops behind the predefined operations. */
#pragma once

#include "core/datatype/private.h"
#include "core/op/op.h"

typedef enum tenon_arithmetic {
    TENON_ARITHMETIC_SUM,
    TENON_ARITHMETIC_PROD,
    TENON_ARITHMETIC_MIN,
    TENON_ARITHMETIC_MAX,
    TENON_ARITHMETIC_BAND,
    TENON_ARITHMETIC_BOR,
    TENON_ARITHMETIC_BXOR,
    TENON_ARITHMETIC_LAND,
    TENON_ARITHMETIC_LOR,
    TENON_ARITHMETIC_LXOR,
    TENON_ARITHMETIC_MINLOC,
    TENON_ARITHMETIC_MAXLOC,
    TENON_ARITHMETIC_REPLACE,
    TENON_ARITHMETIC_NO_OP,
    TENON_ARITHMETICS
} tenon_arithmetic;

/* Negative, zero or positive as the first number is less than, equal to or greater than the second. */
typedef int tenon_number_comparison(const void *first, const void *second);

/* An entry is null where the operation does not apply, or the compiler lacks the number. */
typedef struct tenon_kernels {
    tenon_op_kernel *real[TENON_NUMBERS][TENON_ARITHMETICS];
    tenon_op_kernel *complex[TENON_NUMBERS][TENON_ARITHMETICS];
    tenon_op_kernel *with_int_index[TENON_NUMBERS][TENON_ARITHMETICS];
    tenon_number_comparison *compare[TENON_NUMBERS];
} tenon_kernels;

extern tenon_kernels tenon_op_kernels;

/* In the order of the choices of op_base_instructions. */
typedef enum tenon_instructions {
    TENON_INSTRUCTIONS_PORTABLE,
    TENON_INSTRUCTIONS_AVX2,
    TENON_INSTRUCTIONS_AVX512,
} tenon_instructions;

/* Uses the widest instructions that the processor has, up to `widest`. */
void tenon_op_add_vector_kernels(tenon_instructions widest);
void tenon_op_add_scalar_kernels(void);
