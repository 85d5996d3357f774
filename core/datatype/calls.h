/* The MPI procedures on datatypes, apart from the constructors. */
#pragma once

#include "core/datatype/datatype.h"
#include "framework/constants.h"
#include "framework/status.h"

int tenon_type_commit(tenon_type **type);
int tenon_type_free(tenon_type **type);
int tenon_type_set_name(tenon_type *type, const char *name);
int tenon_type_get_name(tenon_type *type, char *name, int *length);

/* `large_counts` is null in the forms that have no such parameter. */
int tenon_type_get_envelope(tenon_type *type, int64_t *integers, int64_t *addresses, int64_t *large_counts,
                            int64_t *types, int *combiner);
int tenon_type_get_contents(tenon_type *type, int64_t max_integers, int64_t max_addresses,
                            int64_t max_large_counts, int64_t max_types, int *integers, int64_t *addresses,
                            int64_t *large_counts, tenon_type **types);

int tenon_get_elements(const tenon_status *status, tenon_type *type, int64_t *count);
int tenon_status_set_elements(tenon_status *status, tenon_type *type, int64_t count);

int tenon_pack(const void *buffer, int64_t count, tenon_type *type, void *packed, int64_t capacity,
               int64_t *position);
int tenon_unpack(const void *packed, int64_t capacity, int64_t *position, void *buffer, int64_t count,
                 tenon_type *type);
int tenon_pack_size(int64_t count, tenon_type *type, int64_t *size);
int tenon_pack_external(const char *representation, const void *buffer, int64_t count, tenon_type *type,
                        void *packed, int64_t capacity, int64_t *position);
int tenon_unpack_external(const char *representation, const void *packed, int64_t capacity, int64_t *position,
                          void *buffer, int64_t count, tenon_type *type);
int tenon_pack_external_size(const char *representation, int64_t count, tenon_type *type, int64_t *size);

static inline int tenon_type_size(tenon_type *type, int64_t *size)
{
    *size = type->size;
    return TENON_SUCCESS;
}

static inline int tenon_type_get_extent(tenon_type *type, int64_t *lb, int64_t *extent)
{
    *lb = type->lb;
    *extent = type->extent;
    return TENON_SUCCESS;
}

static inline int tenon_type_get_true_extent(tenon_type *type, int64_t *lb, int64_t *extent)
{
    *lb = type->true_lb;
    *extent = type->true_extent;
    return TENON_SUCCESS;
}

static inline int tenon_type_ub(tenon_type *type, int64_t *ub)
{
    *ub = type->lb + type->extent;
    return TENON_SUCCESS;
}

static inline int tenon_get_address(const void *location, int64_t *address)
{
    *address = (intptr_t)location;
    return TENON_SUCCESS;
}

static inline int64_t tenon_aint_add(int64_t base, int64_t displacement)
{
    return (intptr_t)((uintptr_t)base + (uintptr_t)displacement);
}

static inline int64_t tenon_aint_diff(int64_t first, int64_t second)
{
    return (intptr_t)((uintptr_t)first - (uintptr_t)second);
}
