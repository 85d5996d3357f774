/* Reduction operations. A predefined one applies to a predefined type of the right family, and to any
 * derived type that is made of one such type alone. */
#pragma once

#include "core/datatype/datatype.h"

/* The frozen prefix of an operation. */
typedef struct tenon_op {
    tenon_object object;
    bool commutative;
    bool predefined; /* then object.handle is its value in the standard ABI, such as TENON_SUM */
} tenon_op;

void tenon_op_open(void);
void tenon_op_close(void);

tenon_op *tenon_op_predefined(int value);

/* A predefined operation's name, such as "MPI_SUM". */
const char *tenon_op_label(const tenon_op *op);

/* Returns MPI_ERR_OP, with its text, unless a collective or MPI_Reduce_local may apply `op` to `type`. */
int tenon_op_check(const tenon_op *op, const tenon_type *type);

/* The same for one-sided accumulation, which takes MPI_REPLACE and MPI_NO_OP but no user's operation. */
int tenon_op_check_accumulate(const tenon_op *op, const tenon_type *type);

/* The calls below need a pair that passed its check. Buffers are laid out as `type` says, and those of a
 * predefined operation need no alignment. A user's function runs without the library's lock. */

/* inout = in op inout */
void tenon_op_reduce(const tenon_op *op, const void *in, void *inout, int64_t count, const tenon_type *type);

/* out = left op right, where `out` is one of the two or overlaps neither. */
void tenon_op_combine(const tenon_op *op, const void *left, const void *right, void *out, int64_t count,
                      const tenon_type *type);

/* buffer = buffer op packed, over a part of the buffer's stream, for a predefined operation. `offset` and
 * `bytes` are multiples of the size of tenon_type_element(type). It is not atomic. */
void tenon_op_accumulate(const tenon_op *op, const tenon_type *type, void *buffer, int64_t offset,
                         int64_t bytes, const void *packed);

/* What tenon_op_combine runs for a predefined operation on a predefined type, for loops that would rather
 * look it up once. NULL for every other pair, and for MPI_REPLACE and MPI_NO_OP. */
typedef void tenon_op_kernel(const void *left, const void *right, void *out, int64_t count);
tenon_op_kernel *tenon_op_find_kernel(const tenon_op *op, const tenon_type *type);

/* The function of a user's operation, as a binding's trampoline. `count` never exceeds INT_MAX. */
typedef void tenon_op_function(void *context, const void *in, void *inout, int64_t count, tenon_type *type);

int tenon_op_create(tenon_callback function, int commute, tenon_op **op);
int tenon_op_free(tenon_op **op);
int tenon_op_commutative(tenon_op *op, int *commute);
int tenon_reduce_local(const void *in, void *inout, int64_t count, tenon_type *type, tenon_op *op);
