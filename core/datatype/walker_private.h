/* The one walker over layouts. It keeps its own stack, and hands out the largest pieces that an inner loop
 * can take whole. */
#pragma once

#include "core/datatype/layout_private.h"

typedef struct tenon_walker_frame {
    const tenon_node *node;
    int64_t origin;
    int64_t next_row;
} tenon_walker_frame;

typedef struct tenon_walker {
    tenon_walker_frame *top;
    int64_t skip; /* bytes of the top frame's next row that come before the part to walk */
    int64_t remaining;
} tenon_walker;

/* Whole rows of a table or, if `table` is null, one run at `origin`. */
typedef struct tenon_piece {
    const tenon_node *table;
    const tenon_type *basic;
    int64_t origin;
    int64_t first_row;
    int64_t rows;
    int64_t bytes;
} tenon_piece;

/* The row that holds the byte at `offset` of the node's stream; `count` at its end. */
static inline int64_t tenon_node_find_row(const tenon_node *node, int64_t offset)
{
    if (offset == 0)
        return 0;
    if (offset >= node->size)
        return node->count;
    if (!node->starts)
        return offset / node->child->size;

    int64_t row = 0;
    for (int64_t range = node->count; range > 1; range -= range / 2) {
        if (node->starts[row + range / 2] <= offset)
            row += range / 2;
    }
    return row;
}

static inline void tenon_walker_enter(tenon_walker *walker, const tenon_node *node, int64_t origin)
{
    int64_t row = 0;
    if (walker->skip > 0 && node->kind != TENON_NODE_RUN) {
        row = tenon_node_find_row(node, walker->skip);
        walker->skip -= tenon_node_row_start(node, row);
    }
    *walker->top = (tenon_walker_frame){node, origin, row};
}

/* `frames` has room for the depth of the layout, which must not be empty. */
static inline tenon_walker tenon_walker_start(tenon_walker_frame *frames, tenon_layout layout, int64_t offset,
                                              int64_t bytes)
{
    tenon_walker walker = {frames, offset, tenon_min(bytes, layout.node->size - offset)};
    tenon_walker_enter(&walker, layout.node, layout.displacement);
    return walker;
}

static inline tenon_piece tenon_walker_take_run(tenon_walker *walker, const tenon_type *basic, int64_t origin,
                                                int64_t size)
{
    tenon_piece piece = {
        .basic = basic,
        .origin = tenon_displace(origin, 1, walker->skip),
        .bytes = tenon_min(size - walker->skip, walker->remaining),
    };
    walker->skip = 0;
    walker->remaining -= piece.bytes;
    return piece;
}

/* Takes as many whole rows of the top frame as remain to be walked, which may be none. */
static inline tenon_piece tenon_walker_take_rows(tenon_walker *walker)
{
    tenon_walker_frame *frame = walker->top;
    const tenon_node *node = frame->node;
    int64_t first = frame->next_row;
    int64_t start = tenon_node_row_start(node, first);
    frame->next_row = tenon_node_find_row(node, start + tenon_min(walker->remaining, node->size - start));
    int64_t bytes = tenon_node_row_start(node, frame->next_row) - start;
    walker->remaining -= bytes;
    return (tenon_piece){node, node->basic, frame->origin, first, frame->next_row - first, bytes};
}

/* Call only while bytes remain. */
static TENON_ALWAYS_INLINE tenon_piece tenon_walker_next(tenon_walker *walker)
{
    for (;;) {
        tenon_walker_frame *frame = walker->top;
        const tenon_node *node = frame->node;
        if (frame->next_row == node->count) {
            walker->top--;
            continue;
        }
        if (node->kind == TENON_NODE_RUN)
            return tenon_walker_take_run(walker, node->basic, frame->origin, node->size);
        if (node->is_table && walker->skip == 0) {
            tenon_piece piece = tenon_walker_take_rows(walker);
            if (piece.rows > 0)
                return piece;
        }

        int64_t row = frame->next_row++;
        int64_t origin = tenon_node_row_origin(node, frame->origin, row);
        if (node->kind == TENON_NODE_RUNS)
            return tenon_walker_take_run(walker, node->basic, origin,
                                         node->starts[row + 1] - node->starts[row]);
        const tenon_node *child = node->children ? node->children[row] : node->child;
        if (child->kind == TENON_NODE_RUN)
            return tenon_walker_take_run(walker, child->basic, origin, child->size);
        walker->top++;
        tenon_walker_enter(walker, child, origin);
    }
}
