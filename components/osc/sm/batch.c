/* Batches of small steps.
 *
 * An origin writes steps into its own shared batch, and offers it to each target in turn by storing its rank
 * in that target's `offer` word. Exactly one of the two then swaps the offer out, and that one runs the
 * steps: the target with loads and stores, or the origin, once it has waited about as long as the kernel
 * would take, through the kernel. Either leaves the results in the batch. */
#include "sm.h"

#include "base/copy.h"
#include "core/request/wait.h"

enum {
    PATIENCE_PER_STEP = 1500, /* nanoseconds */
    MISSES_TO_GIVE_UP = 4,
    MISSES_TO_RETRY = 64,
};

/* It is followed by its data, the value to compare, and room for the result, as far as it has them. */
typedef struct record {
    uint64_t address;
    int32_t rank;
    uint16_t bytes;
    uint16_t element; /* the handles of predefined objects; both 0 for put and get */
    uint16_t op;
    bool has_data;
    bool has_compare;
    bool has_result;
} record;

/* Follows the room for a result. Only the origin reads it. */
typedef struct delivery {
    void *buffer;
    tenon_type *type;
    int64_t offset;
} delivery;

typedef struct sm_batch {
    uint64_t used;
    alignas(record) char records[];
} sm_batch;

static tenon_link listening_windows = TENON_EMPTY_LIST(listening_windows);

static size_t slot_bytes(const record *step)
{
    return (step->bytes + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
}

static char *slot(record *step, int index)
{
    return (char *)(step + 1) + index * slot_bytes(step);
}

static char *result_of(record *step)
{
    return slot(step, step->has_data + step->has_compare);
}

static delivery *delivery_of(record *step)
{
    return (delivery *)(result_of(step) + slot_bytes(step));
}

static size_t record_bytes(const record *step)
{
    return sizeof *step + (step->has_data + step->has_compare + step->has_result) * slot_bytes(step) +
           (step->has_result ? sizeof(delivery) : 0);
}

static record *record_at(sm_batch *batch, size_t offset)
{
    return (record *)(batch->records + offset);
}

/* Runs the steps for `rank`, which is this process if it is the target. */
static int run_steps(sm_window *window, sm_batch *batch, int rank)
{
    int error = TENON_SUCCESS;
    for (size_t at = 0, used = batch->used; at < used && !error; at += record_bytes(record_at(batch, at))) {
        record *item = record_at(batch, at);
        if (item->rank != rank)
            continue;
        sm_step step = {.address = item->address,
                        .bytes = item->bytes,
                        .element = item->op ? tenon_type_predefined(item->element) : NULL,
                        .op = item->op ? tenon_op_predefined(item->op) : NULL,
                        .data = item->has_data ? slot(item, 0) : NULL,
                        .compare = item->has_compare ? slot(item, 1) : NULL,
                        .fetched = item->has_result ? result_of(item) : NULL};
        error = sm_run_step(window, rank, &step);
    }
    return error;
}

static bool swap_offer(sm_control *control, int expected, int desired)
{
    return atomic_compare_exchange_strong_explicit(&control->offer, &expected, desired, memory_order_acq_rel,
                                                   memory_order_acquire);
}

static bool serve_offers(void)
{
    bool has_served = false;
    tenon_list_for_each(link, &listening_windows) {
        sm_window *window = tenon_container_of(link, sm_window, link);
        int offer = atomic_load_explicit(&window->control->offer, memory_order_relaxed);
        if (offer <= 0 || !swap_offer(window->control, offer, -offer))
            continue;
        run_steps(window, window->targets[offer - 1].batch, window->win->rank);
        atomic_store_explicit(&window->control->offer, 0, memory_order_release);
        has_served = true;
    }
    return has_served;
}

static const tenon_poller poller = {.poll = serve_offers};

void sm_batch_open(sm_window *window)
{
    tenon_list_append(&listening_windows, &window->link);
    tenon_poller_add(&poller);
}

void sm_batch_close(sm_window *window)
{
    tenon_list_remove(&window->link);
    if (tenon_list_is_empty(&listening_windows))
        tenon_poller_remove(&poller);
}

/* Returns whether the target ran its steps. Serving meanwhile lets two ranks run each other's. */
static bool offer_batch(const sm_window *window, sm_control *control, int64_t patience)
{
    int own = window->win->rank + 1;
    if (!swap_offer(control, 0, own))
        return false;
    int64_t deadline = tenon_nanoseconds() + patience;
    for (unsigned spins = 0;; sm_spin(&spins)) {
        int offer = atomic_load_explicit(&control->offer, memory_order_acquire);
        if (offer != own && offer != -own)
            return true;
        serve_offers();
        if (offer == own && spins % 8 == 7 && tenon_nanoseconds() > deadline && swap_offer(control, own, 0))
            return false;
    }
}

static void run_for_target(sm_window *window, int rank, int step_count)
{
    sm_target *target = &window->targets[rank];
    /* A target that is computing is asked again only now and then, unless much is at stake. */
    if (target->offers_missed == MISSES_TO_RETRY)
        target->offers_missed = MISSES_TO_GIVE_UP - 1;
    bool is_worth_asking = target->offers_missed < MISSES_TO_GIVE_UP || step_count >= MISSES_TO_RETRY;
    if (is_worth_asking && offer_batch(window, target->control, (int64_t)step_count * PATIENCE_PER_STEP)) {
        target->offers_missed = 0;
        return;
    }
    target->offers_missed++;
    int error = run_steps(window, window->batch, rank);
    window->batch_error = window->batch_error ? window->batch_error : error;
}

void sm_batch_run(sm_window *window)
{
    sm_batch *batch = window->batch;
    batch->used = window->batch_used;
    for (int rank = window->first_batched; rank >= 0; rank = window->targets[rank].next_batched) {
        run_for_target(window, rank, window->targets[rank].batched_steps);
        window->targets[rank].batched_steps = 0;
    }
    for (size_t at = 0; window->batch_fetches && at < window->batch_used;
         at += record_bytes(record_at(batch, at))) {
        record *item = record_at(batch, at);
        if (!item->has_result)
            continue;
        const delivery *to = delivery_of(item);
        tenon_type_unpack(to->type, to->buffer, to->offset, item->bytes, result_of(item));
        tenon_object_release(&to->type->object);
    }
    window->batch_used = 0;
    window->batch_fetches = false;
    window->first_batched = -1;
}

/* Extends the newest step if both are puts and this one follows it, which saves the kernel a call. */
static bool extend_put(sm_window *window, const mca_osc_access *access, const sm_step *step, int64_t offset)
{
    record *last = record_at(window->batch, window->last_step);
    if (window->batch_used == 0 || step->op || !access->origin_type || last->op || !last->has_data ||
        last->rank != access->rank || last->address + last->bytes != step->address)
        return false;
    tenon_type_pack(access->origin_type, access->origin, offset, step->bytes, slot(last, 0) + last->bytes);
    last->bytes += step->bytes;
    window->batch_used = window->last_step + record_bytes(last);
    return true;
}

void sm_batch_add(sm_window *window, const mca_osc_access *access, const sm_step *step, int64_t offset)
{
    record item = {.address = step->address,
                   .rank = access->rank,
                   .bytes = (uint16_t)step->bytes,
                   .element = step->op ? (uint16_t)step->element->object.handle : 0,
                   .op = step->op ? (uint16_t)step->op->object.handle : 0,
                   .has_data = access->origin_type != NULL,
                   .has_compare = step->compare != NULL,
                   .has_result = access->result_type != NULL};
    if (window->batch_used + record_bytes(&item) > SM_BATCH_BYTES - sizeof(sm_batch))
        sm_batch_run(window);
    if (extend_put(window, access, step, offset))
        return;

    record *added = record_at(window->batch, window->batch_used);
    *added = item;
    window->last_step = window->batch_used;
    window->batch_used += record_bytes(added);
    if (item.has_data)
        tenon_type_pack(access->origin_type, access->origin, offset, step->bytes, slot(added, 0));
    if (step->compare)
        tenon_copy(slot(added, 1), step->compare, step->bytes);
    if (access->result_type) {
        *delivery_of(added) = (delivery){access->result, access->result_type, offset};
        tenon_object_retain(&access->result_type->object);
        window->batch_fetches = true;
    }
    sm_target *target = &window->targets[access->rank];
    if (target->batched_steps++ == 0) {
        target->next_batched = window->first_batched;
        window->first_batched = access->rank;
    }
}
