#include "core/partitioned/private.h"

#include "base/memory.h"
#include "core/error/error.h"
#include "core/p2p/p2p.h"

#include <string.h>

typedef struct receiver {
    int partitions;
    /* The receive of the offer. It outlives a request that is freed early, so later ones pair up rightly. */
    tenon_request *pairing;
    /* The receive of the next extent, while it is posted. */
    tenon_request *listening;
    tenon_partition_extent extent;
    int64_t unannounced_bytes;
    int64_t runs_under_way;
    bool advancing;
    int64_t arrived_bytes[];
} receiver;

/* The receive of one run's data. */
typedef struct run {
    tenon_request *whole;
    tenon_partition_extent extent;
    bool staged; /* the run cuts an element or overflows the buffer, so it arrives in `staging` */
    char staging[];
} run;

static void advance(tenon_request *whole);

static int64_t capacity_of(const tenon_request *whole)
{
    return whole->transfer.count * whole->transfer.type->size;
}

static const tenon_partition_offer *offer_of(const receiver *state)
{
    return state->pairing->transfer.buffer;
}

static tenon_request *post(const tenon_request_class *methods, const tenon_transfer *transfer,
                           tenon_request_callback *on_complete, void *context)
{
    tenon_request *recv = tenon_transfer_create(methods, transfer);
    recv->on_complete = on_complete;
    recv->context = context;
    tenon_start_recv(recv);
    return recv;
}

static void count_arrived(tenon_request *whole, int64_t from, int64_t end)
{
    receiver *state = whole->context;
    while (from < end) {
        int64_t each = capacity_of(whole) / state->partitions;
        int64_t bytes = tenon_min(end - from, each - from % each);
        state->arrived_bytes[from / each] += bytes;
        from += bytes;
    }
}

static void end_run(tenon_request *recv)
{
    run *arrived = recv->context;
    tenon_request *whole = arrived->whole;
    int64_t from = arrived->extent.offset;
    int64_t end = tenon_min(from + arrived->extent.bytes, capacity_of(whole));
    if (recv->status.error) {
        whole->status.error = recv->status.error;
    } else if (from < end) {
        if (arrived->staged)
            tenon_type_unpack(whole->transfer.type, whole->transfer.buffer, from, end - from,
                              arrived->staging);
        count_arrived(whole, from, end);
    }
    tenon_free(arrived);
    tenon_request_destroy(recv);
    ((receiver *)whole->context)->runs_under_way--;
    advance(whole);
}

static void receive_run(tenon_request *whole, tenon_partition_extent extent)
{
    receiver *state = whole->context;
    int channel = (int)offer_of(state)->channel;
    int64_t size = whole->transfer.type->size;
    bool staged = extent.offset + extent.bytes > capacity_of(whole) || extent.offset % size != 0 ||
                  extent.bytes % size != 0;

    run *expected = tenon_alloc(sizeof *expected + (staged ? extent.bytes : 0));
    *expected = (run){.whole = whole, .extent = extent, .staged = staged};
    tenon_transfer data =
        staged ? tenon_partitioned_bytes(whole, channel, expected->staging, extent.bytes)
               : tenon_partitioned_elements(whole, channel, extent.offset / size, extent.bytes / size);
    state->unannounced_bytes -= extent.bytes;
    state->runs_under_way++;
    post(&tenon_plain_request, &data, end_run, expected);
}

static bool is_within(tenon_partition_extent extent, int64_t bytes)
{
    return extent.offset >= 0 && extent.bytes > 0 && extent.bytes <= bytes - extent.offset;
}

static void take_extent(tenon_request *whole)
{
    receiver *state = whole->context;
    int error = state->listening->status.error;
    tenon_request_destroy(state->listening);
    state->listening = NULL;
    bool is_empty = offer_of(state)->bytes == 0;
    if (!error && !is_empty && !is_within(state->extent, offer_of(state)->bytes))
        error = TENON_ERR_INTERN;
    if (error || is_empty) {
        whole->status.error = error;
        state->unannounced_bytes = 0;
    } else {
        receive_run(whole, state->extent);
    }
}

static void end_step(tenon_request *recv)
{
    if (recv->context)
        advance(recv->context);
}

static void finish(tenon_request *whole)
{
    const receiver *state = whole->context;
    whole->message_bytes = offer_of(state)->bytes;
    whole->status.source = state->pairing->status.source;
    whole->status.tag = state->pairing->status.tag;
    whole->status.bytes = tenon_min(whole->message_bytes, capacity_of(whole));
    if (state->pairing->status.error)
        whole->status.error = state->pairing->status.error;
    else if (!whole->status.error && whole->message_bytes > capacity_of(whole))
        whole->status.error = TENON_ERR_TRUNCATE;
    tenon_request_complete(whole);
}

/* Receives complete as they are posted if their messages wait, so this loops where it might recurse. */
static void advance(tenon_request *whole)
{
    receiver *state = whole->context;
    if (state->advancing || whole->complete || !state->pairing->complete)
        return;
    if (state->unannounced_bytes < 0)
        state->unannounced_bytes = state->pairing->status.error ? 0 : tenon_max(offer_of(state)->bytes, 1);

    state->advancing = true;
    while (state->unannounced_bytes > 0) {
        if (!state->listening) {
            tenon_transfer next = tenon_partitioned_bytes(whole, (int)offer_of(state)->channel,
                                                          &state->extent, sizeof state->extent);
            state->listening = post(&tenon_plain_request, &next, end_step, whole);
        }
        if (!state->listening->complete)
            break;
        take_extent(whole);
        state->unannounced_bytes = tenon_max(state->unannounced_bytes, 0);
    }
    state->advancing = false;
    if (state->unannounced_bytes == 0 && state->runs_under_way == 0)
        finish(whole);
}

static int start(tenon_request *whole)
{
    receiver *state = whole->context;
    memset(state->arrived_bytes, 0, state->partitions * sizeof(int64_t));
    /* Not known until the offer has come. */
    state->unannounced_bytes = -1;
    advance(whole);
    return TENON_SUCCESS;
}

static int destroy(tenon_request *whole)
{
    receiver *state = whole->context;
    state->pairing->context = NULL;
    tenon_request_free(state->pairing);
    tenon_free(state);
    return TENON_SUCCESS;
}

static int free_offer(tenon_request *pairing)
{
    tenon_free(pairing->transfer.buffer);
    return TENON_SUCCESS;
}

static const tenon_request_class methods = {
    .start = start, .cancel = tenon_partitioned_refuse_cancel, .destroy = destroy};

int tenon_precv_init(void *buffer, int partitions, int64_t count, tenon_type *type, int rank, int tag,
                     tenon_comm *comm, tenon_info *info, tenon_request **request)
{
    static const tenon_request_class pairing_methods = {.destroy = free_offer};
    (void)info;
    tenon_transfer transfer = tenon_user_transfer(buffer, count, type, rank, tag, comm);
    int error = tenon_partitioned_create(&methods, transfer, partitions, request);
    if (error)
        return error;

    receiver *state = tenon_alloc(sizeof *state + partitions * sizeof(int64_t));
    *state = (receiver){.partitions = partitions};
    (*request)->context = state;
    tenon_partition_offer *offer = tenon_alloc_zeroed(1, sizeof *offer);
    tenon_transfer pairing = tenon_partitioned_bytes(*request, tag, offer, sizeof *offer);
    state->pairing = post(&pairing_methods, &pairing, end_step, *request);
    return TENON_SUCCESS;
}

static bool has_arrived(const tenon_request *whole, int partition)
{
    const receiver *state = whole->context;
    int64_t arrived = state->arrived_bytes[partition];
    return whole->complete || (arrived > 0 && arrived == capacity_of(whole) / state->partitions);
}

int tenon_parrived(tenon_request *request, int partition, int *flag)
{
    *flag = true;
    if (!request)
        return TENON_SUCCESS;
    if (request->methods != &methods) {
        tenon_error_blame(request->owner);
        return tenon_error(TENON_ERR_REQUEST, "the request is not a partitioned receive");
    }
    int error = tenon_partitioned_check_index(request, partition, ((receiver *)request->context)->partitions);
    if (error || has_arrived(request, partition))
        return error;
    tenon_progress_or_yield();
    *flag = has_arrived(request, partition);
    return TENON_SUCCESS;
}
