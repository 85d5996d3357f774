#include "core/attribute/predefined.h"

#include "core/error/codes.h"
#include "core/runtime/runtime.h"
#include "core/win/win.h"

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

static const int *find_win_integer(const tenon_win *win, int keyval)
{
    static const int model = TENON_WIN_UNIFIED;
    switch (keyval) {
    case TENON_WIN_DISP_UNIT:
        return &win->unit;
    case TENON_WIN_CREATE_FLAVOR:
        return &win->flavor;
    case TENON_WIN_MODEL:
        return &model;
    default:
        return NULL;
    }
}

bool tenon_attribute_get_predefined(tenon_object *owner, int keyval, intptr_t *value,
                                    tenon_attribute_form form)
{
    bool wants_pointer = form == TENON_ATTRIBUTE_POINTER;
    const tenon_win *win = owner->kind == TENON_KIND_WIN ? (const tenon_win *)owner : NULL;
    if (win && keyval == TENON_WIN_BASE) {
        *value = (intptr_t)win->base;
        return true;
    }
    if (win && keyval == TENON_WIN_SIZE) {
        *value = wants_pointer ? (intptr_t)&win->bytes : win->bytes;
        return true;
    }
    const int *integer = win ? find_win_integer(win, keyval) : NULL;
    if (owner->kind == TENON_KIND_COMM)
        integer = find_comm_integer(keyval);
    if (integer)
        *value = wants_pointer ? (intptr_t)integer : *integer;
    return integer != NULL;
}
