/* Finding and cutting out parts of a type's stream, as file views need. */
#pragma once

#include "core/datatype/datatype.h"

/* Whether each byte of the stream lies beyond the one before, in any number of elements. */
bool tenon_type_ascends(const tenon_type *type);

/* Within one element: whether a block starts before an earlier one, and whether one starts before an earlier
 * one has ended. */
bool tenon_type_descends(const tenon_type *type);
bool tenon_type_turns_back(const tenon_type *type);

/* The displacement of the byte at `offset` of the stream. The type is not empty. */
int64_t tenon_type_locate(const tenon_type *type, int64_t offset);

/* The first offset from `first` to `last` whose byte lies at or beyond `displacement`, or else `last`.
 * The type ascends. */
int64_t tenon_type_search(const tenon_type *type, int64_t first, int64_t last, int64_t displacement);

/* A committed type without a handle, whose one element is this part of the stream as bytes, moved by
 * `shift`. The part is not empty. */
tenon_type *tenon_type_slice(const tenon_type *type, int64_t offset, int64_t bytes, int64_t shift);
