/* Operations on mapped memory, and finding out whether a target's is. */
#include "sm.h"

#include "base/copy.h"
#include "base/memory.h"
#include "core/request/request.h"

#include <inttypes.h>

enum { PACK_BYTES = 8192 };

static TENON_ALWAYS_INLINE void copy(void *to, const tenon_type *to_type, const void *from,
                                     const tenon_type *from_type, int64_t bytes)
{
    if (tenon_likely(to_type->contiguous && from_type->contiguous))
        tenon_copy(tenon_address_add(to, to_type->true_lb), tenon_address_add(from, from_type->true_lb),
                   bytes);
    else
        tenon_type_copy(to, to_type, from, from_type, bytes);
}

static TENON_NOINLINE void accumulate_in_pieces(char *target, const mca_osc_access *access)
{
    char packed[PACK_BYTES];
    int64_t piece = PACK_BYTES - PACK_BYTES % tenon_type_element(access->target_type)->size;
    for (int64_t done = 0; done < access->bytes; done += piece) {
        int64_t bytes = tenon_min(piece, access->bytes - done);
        tenon_type_pack(access->origin_type, access->origin, done, bytes, packed);
        tenon_op_accumulate(access->op, access->target_type, target, done, bytes, packed);
    }
}

/* The constant sizes compile to one comparison each. */
static TENON_ALWAYS_INLINE bool are_equal(const void *first, const void *second, int64_t bytes)
{
    if (bytes == sizeof(int64_t))
        return memcmp(first, second, sizeof(int64_t)) == 0;
    return (bytes == sizeof(int32_t) ? memcmp(first, second, sizeof(int32_t))
                                     : memcmp(first, second, bytes)) == 0;
}

static TENON_ALWAYS_INLINE void accumulate(const sm_target *owner, char *target, const mca_osc_access *access)
{
    const tenon_type *origin_type = access->origin_type;
    if (!owner->is_held_exclusively)
        sm_lock_updates(owner->control);
    /* Compared first, since programs let `compare` and `result` be the same variable. */
    bool applies = origin_type && (!access->compare || are_equal(target, access->compare, access->bytes));
    if (access->result_type)
        copy(access->result, access->result_type, target, access->target_type, access->bytes);
    if (access->kernel)
        access->kernel(access->origin, target, target, access->target_count);
    else if (applies && access->op->object.handle == TENON_REPLACE)
        copy(target, access->target_type, access->origin, origin_type, access->bytes);
    else if (applies && origin_type->contiguous)
        tenon_op_accumulate(access->op, access->target_type, target, 0, access->bytes,
                            tenon_address_add(access->origin, origin_type->true_lb));
    else if (applies)
        accumulate_in_pieces(target, access);
    if (!owner->is_held_exclusively)
        sm_unlock_updates(owner->control);
}

static TENON_ALWAYS_INLINE int finish(const mca_osc_access *access)
{
    if (tenon_unlikely(access->request))
        tenon_request_complete(access->request);
    return TENON_SUCCESS;
}

void sm_begin_region_change(tenon_win *win)
{
    sm_lock_updates(((sm_window *)win->module)->control);
}

void sm_end_region_change(tenon_win *win, bool detached)
{
    sm_control *control = ((sm_window *)win->module)->control;
    control->regions = win->regions;
    if (detached)
        atomic_fetch_add_explicit(&control->detach_count, 1, memory_order_relaxed);
    sm_unlock_updates(control);
}

static void fetch_regions(sm_target *target)
{
    sm_lock_updates(target->control);
    tenon_regions theirs = target->control->regions;
    target->detach_count = atomic_load_explicit(&target->control->detach_count, memory_order_relaxed);
    target->regions.items = tenon_resize(target->regions.items, theirs.count + 1, sizeof(tenon_region));
    bool is_read =
        theirs.count > 0 && tenon_shared_read(target->peer, target->regions.items, (uintptr_t)theirs.items,
                                              theirs.count * sizeof(tenon_region));
    target->regions.count = is_read ? theirs.count : 0;
    sm_unlock_updates(target->control);
}

/* Checks an access to a dynamic window. Sets *mapped to where the access's offset lies here, if it does. */
static int resolve_dynamic(sm_window *window, const mca_osc_access *access, char **mapped)
{
    sm_target *target = &window->targets[access->rank];
    bool is_own = access->rank == window->win->rank;
    const tenon_regions *regions = is_own ? &window->win->regions : &target->regions;
    bool is_current = is_own || target->detach_count == atomic_load_explicit(&target->control->detach_count,
                                                                             memory_order_relaxed);
    if (!is_current ||
        !tenon_regions_cover(regions, access->offset, access->target_count, access->target_type)) {
        if (!is_own)
            fetch_regions(target);
        if (!tenon_regions_cover(regions, access->offset, access->target_count, access->target_type))
            return tenon_error(TENON_ERR_RMA_RANGE,
                               "the access at %#" PRIx64 " reaches memory that rank %d has not attached",
                               access->offset, access->rank);
    }
    int64_t first = 0;
    int64_t span = tenon_type_span(access->target_type, access->target_count, &first);
    const tenon_region *region =
        is_own ? NULL : tenon_regions_find(regions, (uint64_t)access->offset + first, span);
    if (region && region->pool_offset) {
        /* An access that spanned regions may have left steps for this one in the batch. */
        if (window->has_batched)
            sm_batch_run(window);
        *mapped = tenon_address_add(tenon_shared_map(target->peer, region->pool_offset),
                                    (int64_t)(access->offset - region->start));
    }
    return TENON_SUCCESS;
}

static TENON_NOINLINE int access_slowly(sm_window *window, const mca_osc_access *access)
{
    sm_target *target = &window->targets[access->rank];
    char *mapped = NULL;
    int error =
        window->win->flavor == TENON_WIN_FLAVOR_DYNAMIC ? resolve_dynamic(window, access, &mapped) : 0;
    if (error)
        return error;
    if (!mapped && access->rank != window->win->rank) {
        error = sm_access_unmapped(window, access, target->address + access->offset);
        if (!error && access->request && access->result_type)
            error = sm_flush_local(window->win, access->rank);
        return error ? error : finish(access);
    }
    if (!mapped)
        mapped = tenon_address_add(NULL, access->offset);
    if (access->op)
        accumulate(target, mapped, access);
    else if (access->origin_type)
        copy(mapped, access->target_type, access->origin, access->origin_type, access->bytes);
    else
        copy(access->result, access->result_type, mapped, access->target_type, access->bytes);
    return finish(access);
}

int sm_put(tenon_win *win, const mca_osc_access *access)
{
    char *base = win->targets[access->rank].mapped;
    if (tenon_unlikely(!base))
        return access_slowly(win->module, access);
    copy(base + access->offset, access->target_type, access->origin, access->origin_type, access->bytes);
    return finish(access);
}

int sm_get(tenon_win *win, const mca_osc_access *access)
{
    char *base = win->targets[access->rank].mapped;
    if (tenon_unlikely(!base))
        return access_slowly(win->module, access);
    copy(access->result, access->result_type, base + access->offset, access->target_type, access->bytes);
    return finish(access);
}

int sm_accumulate(tenon_win *win, const mca_osc_access *access)
{
    sm_window *window = win->module;
    char *base = win->targets[access->rank].mapped;
    if (tenon_unlikely(!base))
        return access_slowly(window, access);
    accumulate(&window->targets[access->rank], base + access->offset, access);
    return finish(access);
}
