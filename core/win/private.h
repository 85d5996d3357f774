#pragma once

#include "core/error/error.h"
#include "core/request/wait.h"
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

static inline bool tenon_win_is_locked(const tenon_win *win, int rank)
{
    return win->targets[rank].epoch > TENON_EPOCH_STARTED;
}

static inline bool tenon_win_may_flush(const tenon_win *win, int rank)
{
    return win->all_epoch || tenon_win_is_locked(win, rank);
}

/* Programs poll windows with calls that may never wait, while other ranks need this one's progress or CPU. */
static inline void tenon_win_keep_moving(tenon_win *win)
{
    enum { CALLS_PER_PROGRESS = 64 };
    if (tenon_unlikely(++win->calls_since_progress == CALLS_PER_PROGRESS)) {
        win->calls_since_progress = 0;
        tenon_progress_or_yield();
    }
}

/* Returns MPI_ERR_RMA_SYNC if a lock, start or post of this process has not been ended. */
int tenon_win_require_idle(const tenon_win *win);
