#pragma once

#include "core/op/kernels_private.h"

typedef struct tenon_op_body {
    tenon_op op;
    /* Of a predefined operation. */
    tenon_arithmetic arithmetic;
    unsigned families;
    const char *name;
    /* Of a user's. */
    tenon_callback callback;
} tenon_op_body;

static inline const tenon_op_body *tenon_op_body_of(const tenon_op *op)
{
    return (const tenon_op_body *)op;
}

/* Fills the kernel tables for this processor. */
void tenon_op_choose_kernels(void);

/* Whether a predefined operation has code for this element of a family that it takes. */
bool tenon_op_can_compute(const tenon_op *op, const tenon_type *element);
