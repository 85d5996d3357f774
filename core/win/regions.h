/* The memory that is attached to a dynamic window. */
#pragma once

#include "core/datatype/datatype.h"

typedef struct tenon_region {
    uint64_t start;
    uint64_t end;
    uint64_t pool_offset; /* of `start` in its owner's shared pool, or 0 */
} tenon_region;

/* Sorted, and without overlaps. */
typedef struct tenon_regions {
    tenon_region *items;
    int64_t count;
} tenon_regions;

/* The one region that holds all of these bytes, or NULL. */
const tenon_region *tenon_regions_find(const tenon_regions *regions, uint64_t start, uint64_t bytes);

/* Whether every byte that `count` elements at `address` touch is in some region. */
bool tenon_regions_cover(const tenon_regions *regions, int64_t address, int64_t count,
                         const tenon_type *type);
