/* MPI_Pack and its kin. Packed data is the bare stream, with no header. */
#include "core/datatype/calls.h"

#include "core/datatype/representation.h"
#include "core/error/error.h"

#include <inttypes.h>
#include <string.h>

static int multiply(int64_t count, int64_t size, int64_t *bytes)
{
    if (__builtin_mul_overflow(count, size, bytes))
        return tenon_error(TENON_ERR_COUNT, "the size of %" PRId64 " elements does not fit in 64 bits",
                           count);
    return TENON_SUCCESS;
}

static int check_room(const void *packed, int64_t capacity, int64_t position, int64_t bytes)
{
    if (position < 0 || position > capacity)
        return tenon_error(TENON_ERR_ARG,
                           "position %" PRId64 " is outside the packed buffer of %" PRId64 " bytes", position,
                           capacity);
    if (bytes > capacity - position)
        return tenon_error(TENON_ERR_TRUNCATE,
                           "the data takes %" PRId64 " bytes, but the packed buffer has %" PRId64 " left",
                           bytes, capacity - position);
    if (!packed && bytes > 0)
        return tenon_error(TENON_ERR_BUFFER, "the packed buffer is null");
    return TENON_SUCCESS;
}

int tenon_pack_size(int64_t count, tenon_type *type, int64_t *size)
{
    return multiply(count, type->size, size);
}

int tenon_pack(const void *buffer, int64_t count, tenon_type *type, void *packed, int64_t capacity,
               int64_t *position)
{
    int64_t bytes;
    int error = tenon_pack_size(count, type, &bytes);
    if (error || (error = check_room(packed, capacity, *position, bytes)))
        return error;
    tenon_type_pack(type, buffer, 0, bytes, tenon_address_add(packed, *position));
    *position += bytes;
    return TENON_SUCCESS;
}

int tenon_unpack(const void *packed, int64_t capacity, int64_t *position, void *buffer, int64_t count,
                 tenon_type *type)
{
    int64_t bytes;
    int error = tenon_pack_size(count, type, &bytes);
    if (error || (error = check_room(packed, capacity, *position, bytes)))
        return error;
    tenon_type_unpack(type, buffer, 0, bytes, tenon_address_add(packed, *position));
    *position += bytes;
    return TENON_SUCCESS;
}

int tenon_pack_external_size(const char *representation, int64_t count, tenon_type *type, int64_t *size)
{
    if (strcmp(representation, "external32") != 0)
        return tenon_error(TENON_ERR_UNSUPPORTED_DATAREP,
                           "the data representation is \"%s\", not \"external32\"", representation);
    int64_t native_bytes;
    int error = multiply(count, type->size, &native_bytes);
    return error ? error : multiply(count, tenon_type_external32_size(type), size);
}

int tenon_pack_external(const char *representation, const void *buffer, int64_t count, tenon_type *type,
                        void *packed, int64_t capacity, int64_t *position)
{
    int64_t bytes;
    int error = tenon_pack_external_size(representation, count, type, &bytes);
    if (error || (error = check_room(packed, capacity, *position, bytes)))
        return error;
    tenon_type_pack_external32(type, buffer, 0, count * type->size, tenon_address_add(packed, *position));
    *position += bytes;
    return TENON_SUCCESS;
}

int tenon_unpack_external(const char *representation, const void *packed, int64_t capacity, int64_t *position,
                          void *buffer, int64_t count, tenon_type *type)
{
    int64_t bytes;
    int error = tenon_pack_external_size(representation, count, type, &bytes);
    if (error || (error = check_room(packed, capacity, *position, bytes)))
        return error;
    tenon_type_unpack_external32(type, buffer, 0, count * type->size, tenon_address_add(packed, *position));
    *position += bytes;
    return TENON_SUCCESS;
}
