/* Walks that report each run. */
#include "core/datatype/private.h"
#include "core/datatype/walker_private.h"

static bool visit_runs(const tenon_node *node, int64_t origin, int64_t first, int64_t count,
                       tenon_run_visitor *visit, void *context)
{
    if (node->kind == TENON_NODE_RUN)
        return visit(context, origin, node->size, node->basic);
    for (int64_t i = first; i < first + count; i++) {
        int64_t bytes = node->starts[i + 1] - node->starts[i];
        if (!visit(context, tenon_node_row_origin(node, origin, i), bytes, node->basic))
            return false;
    }
    return true;
}

static bool visit_piece(const tenon_piece *piece, tenon_run_visitor *visit, void *context)
{
    const tenon_node *table = piece->table;
    if (!table)
        return visit(context, piece->origin, piece->bytes, piece->basic);
    if (!table->child)
        return visit_runs(table, piece->origin, piece->first_row, piece->rows, visit, context);
    for (int64_t i = piece->first_row; i < piece->first_row + piece->rows; i++) {
        int64_t origin = tenon_node_row_origin(table, piece->origin, i);
        if (!visit_runs(table->child, origin, 0, table->child->count, visit, context))
            return false;
    }
    return true;
}

static bool walk(tenon_layout stream, int64_t offset, int64_t bytes, tenon_run_visitor *visit, void *context)
{
    if (!stream.node)
        return true;
    tenon_walker_frame frames[stream.node->depth];
    tenon_walker walker = tenon_walker_start(frames, stream, offset, bytes);
    while (walker.remaining > 0) {
        tenon_piece piece = tenon_walker_next(&walker);
        if (!visit_piece(&piece, visit, context))
            return false;
    }
    return true;
}

bool tenon_type_walk(const tenon_type *type, int64_t offset, int64_t bytes, tenon_run_visitor *visit,
                     void *context)
{
    return walk(tenon_type_body_of(type)->stream[TENON_VIEW_TYPED], offset, bytes, visit, context);
}

bool tenon_type_walk_bytes(const tenon_type *type, int64_t offset, int64_t bytes, tenon_run_visitor *visit,
                           void *context)
{
    return walk(tenon_type_body_of(type)->stream[TENON_VIEW_BYTES], offset, bytes, visit, context);
}

int64_t tenon_type_run_count(const tenon_type *type)
{
    const tenon_node *node = tenon_type_body_of(type)->shape.layout[TENON_VIEW_BYTES].node;
    return node ? node->runs : 0;
}

bool tenon_type_is_one_run(const tenon_type *type, int64_t count)
{
    return type->contiguous || count == 0 || (count == 1 && tenon_type_run_count(type) == 1);
}
