/* Transfers that run on their own, and are only counted. */
#include "message.h"

#include "base/memory.h"

#include <string.h>

/* `type` is NULL for plain bytes. Otherwise the bytes are whole elements of it, or the last is not filled. */
tenon_transfer message_transfer(const message_window *window, int rank, int tag, const void *buffer,
                                int64_t bytes, tenon_type *type)
{
    return (tenon_transfer){.buffer = (void *)buffer,
                            .count = type ? (bytes + type->size - 1) / type->size : bytes,
                            .type = type ? type : tenon_type_predefined(TENON_BYTE),
                            .comm = window->win->comm,
                            .rank = rank,
                            .tag = tag,
                            .lane = TENON_LANE_LIBRARY};
}

static void finish(tenon_request *request)
{
    errand *task = tenon_container_of(request, errand, request);
    message_window *window = task->window;
    int error = request->status.error;
    if (!error && task->is_answer)
        memcpy(&error, task->room, sizeof error);
    /* A target sends no data for an access outside its attached memory. */
    if (!error && task->result_bytes > 0 && request->status.bytes != task->result_bytes)
        error = TENON_ERR_RMA_RANGE;

    window->pending--;
    if (task->target) {
        task->target->pending--;
        task->target->pending_results -= task->result_bytes > 0;
    }
    if (task->on_behalf) {
        task->on_behalf->status.error = error;
        tenon_request_complete(task->on_behalf);
    } else if (error && task->target && !window->error) {
        window->error = error;
    }
    tenon_object_release(&request->transfer.type->object);
    tenon_free(task);
}

errand *message_errand_create(message_window *window, partner *target, size_t room)
{
    errand *task = tenon_alloc(sizeof *task + room);
    task->window = window;
    task->target = target;
    task->on_behalf = NULL;
    task->result_bytes = 0;
    task->is_answer = false;
    return task;
}

void message_errand_start(errand *task, const tenon_transfer *transfer, void (*start)(tenon_request *request))
{
    task->window->pending++;
    if (task->target) {
        task->target->pending++;
        task->target->pending_results += task->result_bytes > 0;
    }
    tenon_transfer_init(&task->request, transfer);
    tenon_object_retain(&transfer->type->object);
    task->request.on_complete = finish;
    start(&task->request);
}

void message_send_bytes(message_window *window, partner *target, int rank, int tag, const void *bytes,
                        size_t count)
{
    tenon_transfer transfer = message_transfer(window, rank, tag, bytes, (int64_t)count, NULL);
    if (mca_pml.send_now(&transfer))
        return;
    errand *task = message_errand_create(window, target, count);
    if (count > 0)
        memcpy(task->room, bytes, count);
    transfer.buffer = task->room;
    message_errand_start(task, &transfer, mca_pml.send);
}
