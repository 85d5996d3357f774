#include "core/attribute/predefined.h"

#include "core/error/codes.h"
#include "core/runtime/runtime.h"

static const int *find_comm_integer(int keyval)
{
    static const int largest_tag = INT32_MAX;
    static const int no_rank = TENON_PROC_NULL;
    static const int every_rank = TENON_ANY_SOURCE;
    static const int truth[] = {false, true};
    switch (keyval) {
    case TENON_TAG_UB:
        return &largest_tag;
    case TENON_HOST:
        return &no_rank;
    case TENON_IO:
        return &every_rank;
    case TENON_WTIME_IS_GLOBAL:
        return &truth[tenon_job.host_count == 1];
    case TENON_APPNUM:
        return &tenon_job.app_number;
    case TENON_UNIVERSE_SIZE:
        return &tenon_job.universe_size;
    case TENON_LASTUSEDCODE:
        return tenon_error_last_used_code();
    default:
        return NULL;
    }
}

bool tenon_attribute_get_predefined(tenon_object *owner, int keyval, intptr_t *value,
                                    tenon_attribute_form form)
{
    const int *integer = owner->kind == TENON_KIND_COMM ? find_comm_integer(keyval) : NULL;
    if (integer)
        *value = form == TENON_ATTRIBUTE_POINTER ? (intptr_t)integer : *integer;
    return integer != NULL;
}
