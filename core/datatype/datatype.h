/* Datatypes, as the code that moves data sees them.
 *
 * The elements of a buffer, packed one after another, form its *stream*. Every `offset` and `bytes` below
 * counts in that stream and may fall anywhere, even inside a number, so no state is kept between fragments
 * and no element count is needed. A buffer may be null (MPI_BOTTOM). */
#pragma once

#include "base/compiler.h"
#include "core/attribute/attribute.h"
#include "core/object/object.h"

/* The frozen prefix of a datatype. Hold one across a pending operation with tenon_object_retain. */
typedef struct tenon_type {
    tenon_object object;
    int64_t size;
    int64_t extent;
    int64_t lb;
    int64_t true_lb;
    int64_t true_extent;
    bool committed;
    bool contiguous; /* any count of it is one run of bytes that starts at true_lb */
    tenon_attributes attributes;
} tenon_type;

void tenon_datatype_open(void);
void tenon_datatype_close(void);

/* The type with this handle value in the standard ABI, such as TENON_BYTE, or NULL if there is none. */
tenon_type *tenon_type_predefined(int value);
bool tenon_type_is_predefined(const tenon_type *type);

/* The predefined type of which all of `type` is made, or NULL if it mixes several or is empty.
 * A pair such as MPI_DOUBLE_INT counts as one predefined type here. */
tenon_type *tenon_type_element(const tenon_type *type);

/* The type's name, or "a derived type", for messages. */
const char *tenon_type_label(const tenon_type *type);

void tenon_type_pack(const tenon_type *type, const void *buffer, int64_t offset, int64_t bytes, void *packed);
void tenon_type_unpack(const tenon_type *type, void *buffer, int64_t offset, int64_t bytes,
                       const void *packed);

/* Copies the first `bytes` of one buffer's stream into another's. */
void tenon_type_copy(void *to, const tenon_type *to_type, const void *from, const tenon_type *from_type,
                     int64_t bytes);

/* Whether `count` elements are one run of bytes that starts at true_lb. Unlike the `contiguous` field,
 * this also holds for a single element that has padding around it. */
bool tenon_type_is_one_run(const tenon_type *type, int64_t count);

/* The bytes from the lowest to the highest that `count` elements touch. `*first` is the displacement of the
 * lowest, so scratch space `room` of that size serves as the buffer `room - *first`. */
static inline int64_t tenon_type_span(const tenon_type *type, int64_t count, int64_t *first)
{
    int64_t reach = count > 0 ? (count - 1) * type->extent : 0;
    *first = type->true_lb + tenon_min(reach, 0);
    return count > 0 ? type->true_extent + (reach < 0 ? -reach : reach) : 0;
}

/* Receives `bytes` adjacent bytes at `displacement` from the buffer. Returns false to stop the walk. */
typedef bool tenon_run_visitor(void *context, int64_t displacement, int64_t bytes, const tenon_type *basic);

/* Visits a part of the stream in order. Each run holds one basic type (a pair appears as its two members).
 * Returns false if the visitor did. */
bool tenon_type_walk(const tenon_type *type, int64_t offset, int64_t bytes, tenon_run_visitor *visit,
                     void *context);

/* The same with longer runs: neighbours of unlike types are merged, and `basic` means nothing. */
bool tenon_type_walk_bytes(const tenon_type *type, int64_t offset, int64_t bytes, tenon_run_visitor *visit,
                           void *context);

/* About how many runs tenon_type_walk_bytes finds in one element; size over this is their mean length. */
int64_t tenon_type_run_count(const tenon_type *type);

/* Bytes from which another process can rebuild the type map. They belong to the type and are made once. */
const void *tenon_type_serialize(tenon_type *type, int64_t *bytes);

/* A committed type without a handle, or NULL if the bytes are damaged. Whatever they hold, the type stays
 * within its true bounds. Drop it with tenon_object_release. `serialized` need not be aligned. */
tenon_type *tenon_type_deserialize(const void *serialized, int64_t bytes);

/* A hash of the sequence of basic types in `count` elements: equal signatures hash alike, however they were
 * built. TENON_SIGNATURE_ANY stands for data that holds MPI_PACKED, which matches every signature. */
enum { TENON_SIGNATURE_ANY = 0 };
uint64_t tenon_type_signature(const tenon_type *type, int64_t count);
