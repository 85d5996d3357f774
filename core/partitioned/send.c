#include "core/partitioned/private.h"

#include "base/memory.h"
#include "core/error/error.h"
#include "core/p2p/p2p.h"

#include <limits.h>
#include <string.h>

typedef struct sender {
    int partitions;
    int channel;
    /* Partitions not yet ready, plus sends under way. */
    int64_t unfinished;
    bool ready[];
} sender;

static int new_channel(void)
{
    static int last = TENON_ANY_TAG;
    last = last == INT_MIN ? TENON_ANY_TAG - 1 : last - 1;
    return last;
}

static int free_note(tenon_request *send)
{
    tenon_free(send->transfer.buffer);
    return TENON_SUCCESS;
}

/* Sends a few bytes that the caller need not keep. */
static void send_note(const tenon_request *whole, int tag, void *note, size_t bytes)
{
    static const tenon_request_class note_methods = {.destroy = free_note};
    tenon_transfer transfer = tenon_partitioned_bytes(whole, tag, note, (int64_t)bytes);
    if (tenon_try_send(&transfer))
        return;
    transfer.buffer = tenon_duplicate(note, bytes);
    tenon_request *send = tenon_transfer_create(&note_methods, &transfer);
    mca_pml.send(send);
    tenon_request_free(send);
}

static void count_finished(tenon_request *whole, int64_t finished)
{
    sender *state = whole->context;
    state->unfinished -= finished;
    if (state->unfinished > 0)
        return;
    if (whole->transfer.count * whole->transfer.type->size == 0)
        send_note(whole, state->channel, &(tenon_partition_extent){0}, sizeof(tenon_partition_extent));
    tenon_request_complete(whole);
}

static void end_send(tenon_request *send)
{
    tenon_request *whole = send->context;
    if (send->status.error)
        whole->status.error = send->status.error;
    tenon_request_destroy(send);
    count_finished(whole, 1);
}

static void send_run(tenon_request *whole, int first, int partitions)
{
    sender *state = whole->context;
    int64_t each = whole->transfer.count / state->partitions;
    int64_t size = whole->transfer.type->size;
    tenon_partition_extent extent = {.offset = first * each * size, .bytes = partitions * each * size};
    if (extent.bytes == 0)
        return;
    send_note(whole, state->channel, &extent, sizeof extent);

    tenon_transfer data = tenon_partitioned_elements(whole, state->channel, first * each, partitions * each);
    if (tenon_try_send(&data))
        return;
    tenon_request *send = tenon_transfer_create(&tenon_plain_request, &data);
    send->on_complete = end_send;
    send->context = whole;
    state->unfinished++;
    mca_pml.send(send);
}

static int start(tenon_request *whole)
{
    sender *state = whole->context;
    memset(state->ready, false, state->partitions);
    state->unfinished = state->partitions;
    count_finished(whole, 0);
    return TENON_SUCCESS;
}

static int destroy(tenon_request *whole)
{
    tenon_free(whole->context);
    return TENON_SUCCESS;
}

static const tenon_request_class methods = {
    .start = start, .cancel = tenon_partitioned_refuse_cancel, .destroy = destroy};

int tenon_psend_init(const void *buffer, int partitions, int64_t count, tenon_type *type, int rank, int tag,
                     tenon_comm *comm, tenon_info *info, tenon_request **request)
{
    (void)info;
    tenon_transfer transfer = tenon_user_transfer(buffer, count, type, rank, tag, comm);
    int error = tenon_partitioned_create(&methods, transfer, partitions, request);
    if (error)
        return error;

    sender *state = tenon_alloc(sizeof *state + partitions * sizeof(bool));
    *state = (sender){.partitions = partitions, .channel = new_channel()};
    (*request)->context = state;
    tenon_partition_offer offer = {.channel = state->channel, .bytes = partitions * count * type->size};
    send_note(*request, tag, &offer, sizeof offer);
    return TENON_SUCCESS;
}

static int check_active(const tenon_request *request)
{
    if (request->methods == &methods && !request->inactive)
        return TENON_SUCCESS;
    tenon_error_blame(request->owner);
    return tenon_error(TENON_ERR_REQUEST, "the request is not a started partitioned send");
}

static int check_unready(const tenon_request *request, int partition)
{
    const sender *state = request->context;
    int error = tenon_partitioned_check_index(request, partition, state->partitions);
    if (error || !state->ready[partition])
        return error;
    tenon_error_blame(request->owner);
    return tenon_error(TENON_ERR_ARG, "partition %d is already ready", partition);
}

int tenon_pready_range(int first, int last, tenon_request *request)
{
    int error = check_active(request);
    for (int64_t partition = first; partition <= last && !error; partition++)
        error = check_unready(request, (int)partition);
    if (error || last < first)
        return error;

    sender *state = request->context;
    int partitions = last - first + 1;
    memset(&state->ready[first], true, partitions);
    send_run(request, first, partitions);
    count_finished(request, partitions);
    return TENON_SUCCESS;
}

int tenon_pready(int partition, tenon_request *request)
{
    return tenon_pready_range(partition, partition, request);
}

int tenon_pready_list(int length, const int *partitions, tenon_request *request)
{
    int error = check_active(request);
    for (int first = 0, last = 0; first < length && !error; first = ++last) {
        while (last + 1 < length && partitions[last + 1] == (int64_t)partitions[last] + 1)
            last++;
        error = tenon_pready_range(partitions[first], partitions[last], request);
    }
    return error;
}
