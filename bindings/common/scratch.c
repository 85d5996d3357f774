#include "bindings/common/scratch.h"

#include "base/memory.h"

static void free_block(scratch_extra *block)
{
    tenon_free(block);
}

void *scratch_take_from_heap(scratch_space *scratch, int64_t count, size_t bytes_each)
{
    if (count > (int64_t)(INT64_MAX / 2 / bytes_each))
        return NULL;
    scratch_extra *block = tenon_try_alloc(sizeof *block + tenon_max(count, 0) * bytes_each);
    if (!block)
        return NULL;
    scratch_add(scratch, block, free_block);
    return block + 1;
}

void scratch_finish_extras(scratch_space *scratch)
{
    while (scratch->extras) {
        scratch_extra *extra = scratch->extras;
        scratch->extras = extra->next;
        extra->finish(extra);
    }
}
