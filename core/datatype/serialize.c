/* A type as an array of 64-bit words: its nodes, children first and each once, and then its shape. Nodes
 * refer to each other by position, and to predefined types by their handles in the standard ABI. */
#include "core/datatype/private.h"

#include "base/memory.h"

#include <string.h>

typedef struct writer {
    int64_t *words;
    int64_t length;
    int64_t capacity;
    int64_t nodes;
} writer;

static void put_array(writer *out, const int64_t *words, int64_t count)
{
    if (!words)
        return;
    if (out->length + count > out->capacity) {
        out->capacity = 2 * (out->length + count) + 32;
        out->words = tenon_resize(out->words, (size_t)out->capacity, sizeof *words);
    }
    memcpy(out->words + out->length, words, (size_t)count * sizeof *words);
    out->length += count;
}

static void put(writer *out, int64_t word)
{
    put_array(out, &word, 1);
}

static int64_t handle_of(const tenon_type *predefined)
{
    return predefined ? predefined->object.handle : 0;
}

static void put_node(writer *out, tenon_node *node)
{
    if (!node || node->mark)
        return;
    int64_t children = node->children ? node->count : 0;
    put_node(out, node->child);
    for (int64_t i = 0; i < children; i++)
        put_node(out, node->children[i]);

    node->mark = ++out->nodes;
    put(out, node->kind);
    put(out, node->count);
    put(out, node->kind == TENON_NODE_RUN ? node->size : node->stride);
    put(out, handle_of(node->basic));
    put(out, node->child ? node->child->mark : 0);
    put_array(out, node->displacements, node->count);
    if (node->kind == TENON_NODE_RUNS)
        put_array(out, node->starts, node->count + 1);
    for (int64_t i = 0; i < children; i++)
        put(out, node->children[i]->mark);
}

static void clear_marks(tenon_node *node)
{
    if (!node || !node->mark)
        return;
    node->mark = 0;
    clear_marks(node->child);
    for (int64_t i = 0; node->children && i < node->count; i++)
        clear_marks(node->children[i]);
}

/* An unnamed pair has no handle that another process knows, so every pair goes as its members. */
static void put_element(writer *out, const tenon_type *element)
{
    const tenon_type_body *body = tenon_type_body_of(element);
    bool is_pair = body && body->value_member;
    put(out, handle_of(is_pair ? body->value_member : element));
    put(out, handle_of(is_pair ? body->index_member : NULL));
}

static void put_shape(writer *out, const tenon_type *type)
{
    const tenon_shape *shape = &tenon_type_body_of(type)->shape;
    for (int view = 0; view < TENON_VIEWS; view++) {
        put(out, shape->layout[view].node ? shape->layout[view].node->mark : 0);
        put(out, shape->layout[view].displacement);
    }
    put(out, shape->external32_size);
    put(out, type->lb);
    put(out, type->extent);
    put(out, (int64_t)shape->signature.value);
    put(out, (int64_t)shape->signature.scale);
    put(out, shape->holds_packed);
    put(out, shape->descends);
    put(out, shape->turns_back);
    put_element(out, shape->element);
}

const void *tenon_type_serialize(tenon_type *type, int64_t *bytes)
{
    tenon_type_body *body = tenon_type_body_of(type);
    if (!body->serialized) {
        writer out = {0};
        put(&out, 0);
        for (int view = 0; view < TENON_VIEWS; view++)
            put_node(&out, body->shape.layout[view].node);
        out.words[0] = out.nodes;
        put_shape(&out, type);
        for (int view = 0; view < TENON_VIEWS; view++)
            clear_marks(body->shape.layout[view].node);
        body->serialized = tenon_resize(out.words, (size_t)out.length, sizeof *out.words);
        body->serialized_bytes = out.length * (int64_t)sizeof *out.words;
    }
    *bytes = body->serialized_bytes;
    return body->serialized;
}
