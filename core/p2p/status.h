/* Filling in and reading the application's statuses. */
#pragma once

#include "core/datatype/datatype.h"
#include "framework/constants.h"
#include "framework/status.h"

/* What a receive or probe from MPI_PROC_NULL finds. */
#define TENON_PROC_NULL_STATUS ((tenon_status){.source = TENON_PROC_NULL, .tag = TENON_ANY_TAG})

/* Copies all but the error field, which MPI sets only along with MPI_ERR_IN_STATUS. `to` may be NULL. */
static inline void tenon_status_report(tenon_status *to, const tenon_status *from)
{
    if (!to)
        return;
    to->source = from->source;
    to->tag = from->tag;
    to->cancelled = from->cancelled;
    to->bytes = from->bytes;
}

/* The status of a null or inactive request. */
static inline void tenon_status_report_empty(tenon_status *to)
{
    if (to)
        *to = (tenon_status){.source = TENON_ANY_SOURCE, .tag = TENON_ANY_TAG};
}

static inline int tenon_get_count(const tenon_status *status, const tenon_type *type, int64_t *count)
{
    if (type->size == 0)
        *count = status->bytes == 0 ? 0 : TENON_UNDEFINED;
    else
        *count = status->bytes % type->size == 0 ? status->bytes / type->size : TENON_UNDEFINED;
    return TENON_SUCCESS;
}

static inline int tenon_test_cancelled(const tenon_status *status, int *flag)
{
    *flag = status->cancelled != 0;
    return TENON_SUCCESS;
}

static inline int tenon_status_set_cancelled(tenon_status *status, int flag)
{
    status->cancelled = flag != 0;
    return TENON_SUCCESS;
}

static inline int tenon_status_get_source(const tenon_status *status, int *source)
{
    *source = status->source;
    return TENON_SUCCESS;
}

static inline int tenon_status_set_source(tenon_status *status, int source)
{
    status->source = source;
    return TENON_SUCCESS;
}

static inline int tenon_status_get_tag(const tenon_status *status, int *tag)
{
    *tag = status->tag;
    return TENON_SUCCESS;
}

static inline int tenon_status_set_tag(tenon_status *status, int tag)
{
    status->tag = tag;
    return TENON_SUCCESS;
}

static inline int tenon_status_get_error(const tenon_status *status, int *error)
{
    *error = status->error;
    return TENON_SUCCESS;
}

static inline int tenon_status_set_error(tenon_status *status, int error)
{
    status->error = error;
    return TENON_SUCCESS;
}
