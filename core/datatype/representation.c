#include "core/datatype/representation.h"

#include "base/memory.h"
#include "core/datatype/calls.h"
#include "core/datatype/private.h"
#include "core/error/error.h"

#include <inttypes.h>

typedef enum measure { BYTES, BASICS } measure;

static int64_t measure_of(const tenon_node *node, measure unit)
{
    return unit == BYTES ? node->size : node->basics;
}

/* Converts the length of a prefix of the stream from one measure to the other, rounding down. */
static int64_t convert(const tenon_type *type, int64_t amount, measure from, measure to)
{
    const tenon_node *node = tenon_type_body_of(type)->shape.layout[TENON_VIEW_TYPED].node;
    int64_t converted = 0;
    while (!node->basic) {
        converted += amount / measure_of(node, from) * measure_of(node, to);
        amount %= measure_of(node, from);
        if (node->child) {
            node = node->child;
            continue;
        }
        tenon_node *const *child = node->children;
        for (; amount >= measure_of(*child, from); child++) {
            amount -= measure_of(*child, from);
            converted += measure_of(*child, to);
        }
        node = *child;
    }
    return converted + (from == BYTES ? amount / node->basic->size : amount * node->basic->size);
}

int64_t tenon_type_basics_in(const tenon_type *type, int64_t bytes)
{
    return convert(type, bytes, BYTES, BASICS);
}

int64_t tenon_type_bytes_of(const tenon_type *type, int64_t basics)
{
    return convert(type, basics, BASICS, BYTES);
}

int tenon_get_elements(const tenon_status *status, tenon_type *type, int64_t *count)
{
    if (type->size == 0) {
        *count = status->bytes == 0 ? 0 : TENON_UNDEFINED;
        return TENON_SUCCESS;
    }
    int64_t basics = tenon_type_basics_in(type, status->bytes);
    *count = tenon_type_bytes_of(type, basics) == status->bytes ? basics : TENON_UNDEFINED;
    return TENON_SUCCESS;
}

int tenon_status_set_elements(tenon_status *status, tenon_type *type, int64_t count)
{
    if (type->size > 0 && count > tenon_type_basics_in(type, INT64_MAX))
        return tenon_error(TENON_ERR_COUNT, "the size of %" PRId64 " elements does not fit in 64 bits",
                           count);
    status->bytes = type->size > 0 ? tenon_type_bytes_of(type, count) : 0;
    return TENON_SUCCESS;
}

static int represent_predefined(const tenon_type *type, tenon_extent_function *extent_of, void *context,
                                tenon_type **represented)
{
    tenon_type_body *element = tenon_type_body_of(tenon_type_element(type));
    tenon_type *members[] = {element->value_member ? element->value_member : &element->type,
                             element->index_member};
    int64_t bytes = 0;
    for (size_t i = 0; i < tenon_array_length(members) && members[i]; i++) {
        int64_t extent;
        int error = extent_of(context, members[i], &extent);
        if (error)
            return error;
        bytes += extent;
    }
    tenon_type *byte = tenon_type_predefined(TENON_BYTE);
    tenon_argument count = {TENON_ARGUMENT_LARGE_COUNT, 1, &bytes};
    int error =
        tenon_recipe_build(&(tenon_recipe){TENON_COMBINER_CONTIGUOUS, 1, &count, 1, &byte}, represented);
    if (!error)
        tenon_type_body_of(*represented)->nesting = 0;
    return error;
}

int tenon_type_represent(tenon_type *type, tenon_extent_function *extent_of, void *context,
                         tenon_type **represented)
{
    if (tenon_type_is_predefined(type))
        return represent_predefined(type, extent_of, context, represented);

    tenon_recipe recipe = tenon_type_body_of(type)->recipe;
    tenon_type **types = (tenon_type **)tenon_alloc_zeroed((size_t)recipe.type_count, sizeof(void *));
    int error = TENON_SUCCESS;
    for (int64_t i = 0; i < recipe.type_count && !error; i++) {
        if (i > 0 && recipe.types[i] == recipe.types[i - 1]) {
            types[i] = types[i - 1];
            tenon_object_retain(&types[i]->object);
        } else {
            error = tenon_type_represent(recipe.types[i], extent_of, context, &types[i]);
        }
    }
    recipe.types = types;
    if (!error)
        error = tenon_recipe_build(&recipe, represented);

    for (int64_t i = 0; i < recipe.type_count && types[i]; i++)
        tenon_object_release(&types[i]->object);
    tenon_free((void *)types);
    return error;
}
