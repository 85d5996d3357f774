#pragma once

#include "core/error/error.h"
#include "core/win/win.h"

/* How this process has opened a target, or all of them. */
enum {
    TENON_EPOCH_NONE,
    TENON_EPOCH_STARTED,
    TENON_EPOCH_SHARED,
    TENON_EPOCH_EXCLUSIVE,
    TENON_EPOCH_UNCHECKED, /* locked with MPI_MODE_NOCHECK, so the module holds no lock */
};

static inline bool tenon_win_has_rank(const tenon_win *win, int rank)
{
    return (unsigned)rank < (unsigned)win->size;
}

static inline int tenon_win_refuse_rank(const tenon_win *win, int rank)
{
    return tenon_error(TENON_ERR_RANK, "rank %d is not in a window of %d processes", rank, win->size);
}

/* Returns MPI_ERR_RMA_SYNC if a lock, start or post of this process has not been ended. */
int tenon_win_require_idle(const tenon_win *win);
