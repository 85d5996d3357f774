/* external32: big-endian two's complement and IEEE numbers of fixed sizes, without padding. */
#include "core/datatype/representation.h"

#include "core/datatype/numbers_private.h"
#include "core/datatype/private.h"

#include <endian.h>
#include <string.h>

typedef struct conversion {
    char *buffer;
    unsigned char *packed;
    bool packing;
} conversion;

int64_t tenon_type_external32_size(const tenon_type *type)
{
    return tenon_type_body_of(type)->shape.external32_size;
}

/* Converts between native and big-endian order, either way. */
static TENON_ALWAYS_INLINE void reorder(void *to, const void *from, int64_t count, int64_t size)
{
    unsigned char *target = to;
    const unsigned char *source = from;
    for (int64_t i = 0; i < count; i++, target += size, source += size) {
        unsigned char number[16];
        memcpy(number, source, (size_t)size);
#pragma GCC unroll 8
        for (int64_t byte = 0; byte < size; byte++)
            target[byte] = number[BYTE_ORDER == BIG_ENDIAN ? byte : size - 1 - byte];
    }
}

static void reorder_all(void *to, const void *from, int64_t count, int64_t size)
{
    if (size == 1)
        memcpy(to, from, (size_t)count);
    else if (size == 4)
        reorder(to, from, count, 4);
    else if (size == 8)
        reorder(to, from, count, 8);
    else
        reorder(to, from, count, size);
}

/* Keeps the low bytes of a big-endian integer, or extends it. */
static void resize_integer(unsigned char *to, int64_t to_size, const unsigned char *from, int64_t from_size,
                           bool is_signed)
{
    int64_t kept = tenon_min(to_size, from_size);
    memset(to, is_signed && from[0] >= 0x80 ? 0xff : 0, (size_t)(to_size - kept));
    memcpy(to + to_size - kept, from + from_size - kept, (size_t)kept);
}

static void convert_integer(const conversion *state, char *native, int64_t size, int64_t external_size,
                            bool is_signed)
{
    unsigned char big_endian[16];
    if (state->packing) {
        reorder_all(big_endian, native, 1, size);
        resize_integer(state->packed, external_size, big_endian, size, is_signed);
    } else {
        resize_integer(big_endian, size, state->packed, external_size, is_signed);
        reorder_all(native, big_endian, 1, size);
    }
}

#ifndef TENON_HAS_FLOAT128
#error "external32 needs a 128-bit floating-point type for long double"
#endif

static void convert_long_double(const conversion *state, char *native)
{
    long double number = 0;
    tenon_float128 wide;
    if (state->packing) {
        memcpy(&number, native, sizeof number);
        wide = number;
        reorder_all(state->packed, &wide, 1, sizeof wide);
    } else {
        reorder_all(&wide, state->packed, 1, sizeof wide);
        number = (long double)wide;
        memcpy(native, &number, sizeof number);
    }
}

static bool convert_run(void *context, int64_t displacement, int64_t bytes, const tenon_type *basic)
{
    conversion *state = context;
    const tenon_type_body *body = tenon_type_body_of(basic);
    int parts = body->family == TENON_FAMILY_COMPLEX ? 2 : 1;
    int64_t size = basic->size / parts;
    int64_t external_size = body->shape.external32_size / parts;
    char *native = tenon_address_add(state->buffer, displacement);

    if (size == external_size && body->number != TENON_NUMBER_LONG_DOUBLE) {
        if (state->packing)
            reorder_all(state->packed, native, bytes / size, size);
        else
            reorder_all(native, state->packed, bytes / size, size);
        state->packed += bytes;
        return true;
    }
    for (int64_t done = 0; done < bytes; done += size, state->packed += external_size) {
        if (body->number == TENON_NUMBER_LONG_DOUBLE)
            convert_long_double(state, native + done);
        else
            convert_integer(state, native + done, size, external_size, body->number < TENON_NUMBER_U8);
    }
    return true;
}

void tenon_type_pack_external32(const tenon_type *type, const void *buffer, int64_t offset, int64_t bytes,
                                void *packed)
{
    tenon_type_walk(type, offset, bytes, convert_run, &(conversion){(char *)buffer, packed, true});
}

void tenon_type_unpack_external32(const tenon_type *type, void *buffer, int64_t offset, int64_t bytes,
                                  const void *packed)
{
    tenon_type_walk(type, offset, bytes, convert_run, &(conversion){buffer, (unsigned char *)packed, false});
}
