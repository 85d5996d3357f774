/* Temporary memory for one call's converted arguments: on the stack at usual sizes, beyond that on the heap.
 */
#pragma once

#include "base/compiler.h"

enum { SCRATCH_BYTES = 8192 };

/* Something to undo when the call ends. `finish` also frees the record. */
typedef struct scratch_extra {
    struct scratch_extra *next;
    void (*finish)(struct scratch_extra *extra);
} scratch_extra;

typedef struct scratch_space {
    size_t used;
    scratch_extra *extras;
    _Alignas(int64_t) char bytes[SCRATCH_BYTES];
} scratch_space;

void *scratch_take_from_heap(scratch_space *scratch, int64_t count, size_t bytes_each) TENON_COLD;
void scratch_finish_extras(scratch_space *scratch) TENON_COLD;

static inline void scratch_init(scratch_space *scratch)
{
    scratch->used = 0;
    scratch->extras = NULL;
}

/* Returns NULL if there is not that much memory. A negative count takes none. */
static inline void *scratch_take(scratch_space *scratch, int64_t count, size_t bytes_each)
{
    if (tenon_unlikely((uint64_t)count > (SCRATCH_BYTES - scratch->used) / bytes_each))
        return scratch_take_from_heap(scratch, count, bytes_each);
    void *memory = scratch->bytes + scratch->used;
    scratch->used += (count * bytes_each + 7) & ~(size_t)7;
    return memory;
}

static inline void scratch_add(scratch_space *scratch, scratch_extra *extra, void (*finish)(scratch_extra *))
{
    *extra = (scratch_extra){.next = scratch->extras, .finish = finish};
    scratch->extras = extra;
}

static inline void scratch_release(scratch_space *scratch)
{
    if (tenon_unlikely(scratch->extras))
        scratch_finish_extras(scratch);
}
