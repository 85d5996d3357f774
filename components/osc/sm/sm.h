/* One-sided communication among the processes of one host. Nothing here needs the target's help.
 *
 * Memory from the shared pool is mapped, and takes loads and stores. Other memory is reached by copies
 * through the kernel, which are slow; so operations on it go into shared batches, which the
 * target runs if it is inside the library and the origin runs if it is not (batch.c).
 *
 * Every atomic operation on a rank's memory, whatever its size and kind and whoever runs it, holds that
 * rank's update lock. So they are all atomic with respect to each other. An exclusive epoch needs no such
 * lock. */
#pragma once

#include "base/clock.h"
#include "base/list.h"
#include "core/error/error.h"
#include "core/runtime/shared.h"
#include "core/win/win.h"

#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>

/* Each rank's words in shared memory, a cache line for each purpose. */
typedef struct sm_control {
    alignas(TENON_CACHE_LINE) atomic_bool update_lock;

    /* The lock of MPI_Win_lock: -1 if exclusive, or else the number of holders. */
    alignas(TENON_CACHE_LINE) atomic_int holders;
    atomic_int waiters;

    /* 0, or the number of the batch that waits to be run here; negated while it runs. */
    alignas(TENON_CACHE_LINE) atomic_int offer;

    /* Where the owner keeps win->regions. Guarded by the update lock. */
    alignas(TENON_CACHE_LINE) tenon_regions regions;
    atomic_uint_fast64_t detach_count;

    /* On rank 0: how often any rank has entered a fence. */
    alignas(TENON_CACHE_LINE) atomic_uint_fast64_t arrivals;

    alignas(TENON_CACHE_LINE) atomic_uint_fast64_t completes;
    /* A bit for each rank, which flips whenever that rank posts to this one. */
    atomic_uint_fast64_t posts[];
} sm_control;

/* One target's part in one of our two batches. */
typedef struct sm_share {
    int64_t kernel_time; /* how long its steps would take through the kernel; 0 if it has none */
    int next;            /* the next target that has steps there, or -1 */
    bool is_wanted;      /* the target is to be asked */
    bool is_offered;
} sm_share;

typedef struct sm_target {
    sm_control *control;
    char *batches;    /* its two */
    uint64_t address; /* of its base, in its own process */
    int peer;
    bool is_held_exclusively; /* by us */
    bool post_parity;         /* its bit in our `posts`, when we last started */
    int offers_missed;        /* how many batches in a row it was too busy to run */
    int64_t time_unasked;
    sm_share shares[2];
    tenon_regions regions; /* our copy of its regions */
    uint64_t detach_count; /* when that was made */
} sm_target;

/* What only we know about one of our batches. */
typedef struct sm_side {
    size_t used; /* bytes */
    size_t last_record;
    int first_target; /* or -1 */
    bool has_results;
} sm_side;

typedef struct sm_window {
    tenon_win *win;
    sm_control *control;
    void *shared_memory; /* what this rank allocated for MPI_Win_allocate_shared */
    tenon_link link;     /* among the windows that look for offers */

    bool has_private_memory; /* on any rank */
    uint64_t arrivals_expected;

    char *batches;
    sm_side sides[2];
    int filling; /* the side that takes new steps; the other is empty or on offer */
    bool has_batched;
    int batch_error; /* kept for the next flush */

    sm_target targets[];
} sm_window;

/* An operation on adjacent bytes or elements of a target. */
typedef struct sm_step {
    uint64_t address; /* in the target's process */
    int64_t bytes;    /* packed */
    tenon_type *element;
    tenon_op *op; /* NULL for put and get */
    const void *data;
    const void *compare;
    void *fetched;
} sm_step;

static inline void sm_spin(unsigned *spins)
{
    /* Whoever is being waited for needs nanoseconds, unless it has lost its CPU. */
    if (++*spins % 256 == 0)
        sched_yield();
    else
        tenon_pause();
}

static inline void sm_lock_updates(sm_control *control)
{
    unsigned spins = 0;
    while (atomic_exchange_explicit(&control->update_lock, true, memory_order_acquire)) {
        while (atomic_load_explicit(&control->update_lock, memory_order_relaxed))
            sm_spin(&spins);
    }
}

static inline void sm_unlock_updates(sm_control *control)
{
    atomic_store_explicit(&control->update_lock, false, memory_order_release);
}

/* access.c */
mca_osc_operation sm_put, sm_get, sm_accumulate;
void sm_begin_region_change(tenon_win *win);
void sm_end_region_change(tenon_win *win, bool detached);

/* step.c: runs a step on this process's own memory, or through the kernel on another's. */
int sm_run_step(sm_window *window, int rank, const sm_step *step);
/* Runs or batches an access to memory that is not mapped, whose base is at `address` in the target. */
int sm_access_unmapped(sm_window *window, const mca_osc_access *access, uint64_t address);

/* batch.c */
enum {
    SM_SMALL_STEP = 1024,    /* up to this, a step is batched even for a target that is not helping */
    SM_LARGEST_STEP = 16384, /* in a batch, which holds two of them */
    SM_BATCH_BYTES = 2 * SM_LARGEST_STEP + 2 * TENON_CACHE_LINE,
    SM_KERNEL_BYTES_PER_NANOSECOND = 4,
};
/* Whether to offer the target work that would take the kernel this long. */
bool sm_is_worth_asking(sm_target *target, int64_t kernel_time);
void sm_batch_open(sm_window *window);
void sm_batch_close(sm_window *window);
/* Adds the part of the access that starts `offset` bytes into its stream. */
void sm_batch_add(sm_window *window, const mca_osc_access *access, const sm_step *step, int64_t offset);
/* Offers a long put or get at once, for the target to copy through the kernel. */
void sm_batch_offer_copy(sm_window *window, int rank, const sm_step *step);
/* Has both batches run, and delivers their results. A failure is left in batch_error. */
void sm_batch_run(sm_window *window);

/* sync.c */
int sm_lock(tenon_win *win, int rank, bool exclusive);
int sm_unlock(tenon_win *win, int rank, bool exclusive);
int sm_flush(tenon_win *win, int rank);
int sm_flush_local(tenon_win *win, int rank);
int sm_barrier(tenon_win *win);
int sm_post(tenon_win *win, int origin);
int sm_start(tenon_win *win, int target);
int sm_complete(tenon_win *win, int target);
uint64_t sm_count_completes(tenon_win *win);
