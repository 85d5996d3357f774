/* The usual put, get, flush and lock, inline for the bindings. All else goes to the full calls. */
#pragma once

#include "base/copy.h"
#include "core/win/private.h"

/* The target's address for a valid access with the same contiguous elements on both sides, or else NULL. */
static TENON_ALWAYS_INLINE char *tenon_win_direct_address(tenon_win *win, int rank, int64_t displacement,
                                                          int64_t count, const tenon_type *type,
                                                          int64_t *bytes)
{
    if (tenon_unlikely(!tenon_win_has_rank(win, rank) || !type->contiguous || type->true_lb != 0))
        return NULL;
    const tenon_win_target *target = &win->targets[rank];
    int64_t offset = 0;
    if (tenon_unlikely(!target->mapped || (!win->is_open_to_all && target->epoch == TENON_EPOCH_NONE) ||
                       __builtin_mul_overflow(count, type->size, bytes) ||
                       __builtin_mul_overflow(displacement, target->unit, &offset) ||
                       (uint64_t)offset > (uint64_t)target->bytes ||
                       (uint64_t)*bytes > (uint64_t)(target->bytes - offset)))
        return NULL;
    win->has_accessed = true;
    return target->mapped + offset;
}

static TENON_ALWAYS_INLINE int tenon_put_directly(const void *origin, int64_t origin_count,
                                                  tenon_type *origin_type, int rank, int64_t displacement,
                                                  int64_t target_count, tenon_type *target_type,
                                                  tenon_win *win)
{
    int64_t bytes = 0;
    char *target = origin_type == target_type && origin_count == target_count
                       ? tenon_win_direct_address(win, rank, displacement, target_count, target_type, &bytes)
                       : NULL;
    if (tenon_unlikely(!target))
        return tenon_put(origin, origin_count, origin_type, rank, displacement, target_count, target_type,
                         win, NULL);
    tenon_copy(target, origin, bytes);
    return TENON_SUCCESS;
}

static TENON_ALWAYS_INLINE int tenon_get_directly(void *origin, int64_t origin_count, tenon_type *origin_type,
                                                  int rank, int64_t displacement, int64_t target_count,
                                                  tenon_type *target_type, tenon_win *win)
{
    int64_t bytes = 0;
    const char *target =
        origin_type == target_type && origin_count == target_count
            ? tenon_win_direct_address(win, rank, displacement, target_count, target_type, &bytes)
            : NULL;
    if (tenon_unlikely(!target))
        return tenon_get(origin, origin_count, origin_type, rank, displacement, target_count, target_type,
                         win, NULL);
    tenon_copy(origin, target, bytes);
    return TENON_SUCCESS;
}

static TENON_ALWAYS_INLINE int tenon_win_flush_directly(int rank, tenon_win *win, bool local)
{
    if (tenon_unlikely(!tenon_win_has_rank(win, rank) || !win->targets[rank].mapped ||
                       !tenon_win_may_flush(win, rank)))
        return tenon_win_flush(rank, win, local);
    if (!local)
        atomic_thread_fence(memory_order_seq_cst);
    tenon_win_keep_moving(win);
    return TENON_SUCCESS;
}

static TENON_ALWAYS_INLINE int tenon_win_lock_directly(int type, int rank, int assertions, tenon_win *win)
{
    if (tenon_unlikely((type != TENON_LOCK_EXCLUSIVE && type != TENON_LOCK_SHARED) || assertions != 0 ||
                       !tenon_win_has_rank(win, rank) || tenon_win_has_access_epoch(win) ||
                       win->has_accessed))
        return tenon_win_lock(type, rank, assertions, win);
    win->lock_count++;
    return tenon_win_acquire(win, rank, &win->targets[rank].epoch, 0, type == TENON_LOCK_EXCLUSIVE);
}

static TENON_ALWAYS_INLINE int tenon_win_unlock(int rank, tenon_win *win)
{
    if (tenon_unlikely(!tenon_win_has_rank(win, rank) || !tenon_win_is_locked(win, rank)))
        return tenon_win_refuse_unlocked(win, rank);
    return tenon_win_release(win, rank, &win->targets[rank].epoch);
}
