/* Damages a serialised type. If it is still accepted, it must stay within the bounds that it reports. */
// fuzz: core/datatype/deserialize.c core/datatype/layout.c core/datatype/walk.c
#include "core/datatype/constructors.h"
#include "framework/constants.h"

#include <stdlib.h>
#include <string.h>

static const void *whole;
static int64_t whole_bytes;

/* A type with every kind of node. */
static void make_sample(void)
{
    tenon_datatype_open();
    tenon_type *members[4];
    tenon_type *sample;
    tenon_type *number = tenon_type_predefined(TENON_INT);
    tenon_type_vector(20, 1, 2, tenon_type_predefined(TENON_DOUBLE_INT), &members[0], false);
    tenon_type_indexed(2, (int64_t[]){1, 2}, (int64_t[]){0, 3}, number, &members[1], false);
    tenon_type_create_indexed_block(3, 1, (int64_t[]){0, 2, 7}, number, &members[2], false);
    members[3] = tenon_type_predefined(TENON_CHAR);
    tenon_type_create_struct(4, (int64_t[]){1, 1, 1, 1}, (int64_t[]){0, 700, 800, 900}, members, &sample,
                             false);
    whole = tenon_type_serialize(sample, &whole_bytes);
}

static bool check_run(void *context, int64_t displacement, int64_t bytes, const tenon_type *basic)
{
    const tenon_type *type = context;
    if (!basic || bytes < 1 || displacement < type->true_lb ||
        displacement + bytes - type->true_lb > type->true_extent)
        abort();
    return true;
}

static void check(const void *serialized, int64_t bytes)
{
    tenon_type *type = tenon_type_deserialize(serialized, bytes);
    if (!type)
        return;
    int64_t part = tenon_min(type->size, 1000);
    tenon_type_walk(type, 0, part, check_run, type);
    tenon_type_walk_bytes(type, type->size - part, part, check_run, type);
    tenon_object_release(&type->object);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    if (!whole)
        make_sample();
    check(input, (int64_t)length);

    /* Three bytes make an edit: which word, which byte of it, and the new value. */
    uint8_t *edited = memcpy(malloc((size_t)whole_bytes), whole, (size_t)whole_bytes);
    for (size_t at = 0; at + 3 <= length && at < 12; at += 3) {
        edited[(input[at] * 8 + input[at + 1] % 8) % whole_bytes] = input[at + 2];
        check(edited, whole_bytes);
    }
    free(edited);
    return 0;
}
