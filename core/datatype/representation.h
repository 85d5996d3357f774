/* Data outside the process: counting basic values, external32, and the layout of types in files. */
#pragma once

#include "core/datatype/datatype.h"

/* How many whole basic values the first `bytes` of the stream hold, and the reverse. The type is not empty.
 */
int64_t tenon_type_basics_in(const tenon_type *type, int64_t bytes);
int64_t tenon_type_bytes_of(const tenon_type *type, int64_t basics);

int64_t tenon_type_external32_size(const tenon_type *type);

/* Like tenon_type_pack and tenon_type_unpack, for a part of the stream that splits no basic value.
 * `offset` and `bytes` count in the native stream. */
void tenon_type_pack_external32(const tenon_type *type, const void *buffer, int64_t offset, int64_t bytes,
                                void *packed);
void tenon_type_unpack_external32(const tenon_type *type, void *buffer, int64_t offset, int64_t bytes,
                                  const void *packed);

/* Gives the extent of a basic type in some representation, or returns an error. */
typedef int tenon_extent_function(void *context, tenon_type *basic, int64_t *extent);

/* Builds the type again, with each basic value as the unaligned bytes that it takes in a representation.
 * So displacements in extents scale, and those in bytes do not. The result has no handle. */
int tenon_type_represent(tenon_type *type, tenon_extent_function *extent_of, void *context,
                         tenon_type **represented);
