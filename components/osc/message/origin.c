/* Sending orders, and waiting for them to be done. */
#include "message.h"

#include "core/error/codes.h"

#include <string.h>

enum { ORDERS_PER_PROGRESS = 64 };

static void send_order(message_window *window, int rank, const order *header, size_t bytes)
{
    partner *target = &window->partners[rank];
    target->needs_flush = true;
    message_send_bytes(window, target, rank, TAG_ORDER, header, bytes);
}

static void send_plain_order(message_window *window, int rank, order_kind kind)
{
    send_order(window, rank, &(order){.kind = kind, .is_whole = true}, sizeof(order));
}

static void ask(message_window *window, int rank, order_kind kind)
{
    partner *target = &window->partners[rank];
    errand *answer = message_errand_create(window, target, sizeof(int));
    answer->is_answer = true;
    tenon_transfer transfer = message_transfer(window, rank, TAG_REPLY, answer->room, sizeof(int), NULL);
    message_errand_start(answer, &transfer, mca_pml.recv);
    send_plain_order(window, rank, kind);
    target->needs_flush = false;
}

static void lock_on_first_use(message_window *window, int rank)
{
    if (window->locks_all && !window->partners[rank].is_locked) {
        window->partners[rank].is_locked = true;
        send_plain_order(window, rank, ORDER_LOCK_SHARED);
    }
}

static void expect_result(message_window *window, const mca_osc_access *access)
{
    errand *task = message_errand_create(window, &window->partners[access->rank], 0);
    task->on_behalf = access->request;
    task->result_bytes = access->bytes;
    tenon_transfer transfer =
        message_transfer(window, access->rank, TAG_REPLY, access->result, access->bytes, access->result_type);
    message_errand_start(task, &transfer, mca_pml.recv);
}

static void send_data(message_window *window, const mca_osc_access *access)
{
    errand *task = message_errand_create(window, &window->partners[access->rank], 0);
    task->on_behalf = access->result_type ? NULL : access->request;
    tenon_transfer transfer =
        message_transfer(window, access->rank, TAG_BODY, access->origin, access->bytes, access->origin_type);
    message_errand_start(task, &transfer, mca_pml.send);
}

static void send_whole(message_window *window, const mca_osc_access *access, const order *header,
                       const void *type)
{
    union {
        order header;
        char bytes[ORDER_LIMIT];
    } message;
    message.header = *header;
    char *next = message.bytes + sizeof *header;
    if (type)
        next = mempcpy(next, type, -header->type);
    if (access->origin_type) {
        tenon_type_pack(access->origin_type, access->origin, 0, access->bytes, next);
        next += access->bytes;
    }
    if (access->compare)
        next = mempcpy(next, access->compare, access->bytes);
    send_order(window, access->rank, &message.header, next - message.bytes);
}

static order describe(const mca_osc_access *access, const void **serialized)
{
    tenon_type *type = access->target_type;
    int64_t type_bytes = 0;
    if (!tenon_object_is_predefined(&type->object))
        *serialized = tenon_type_serialize(type, &type_bytes);
    int64_t data_bytes = access->origin_type ? access->bytes : 0;
    order_kind plain_kind = access->origin_type ? ORDER_PUT : ORDER_GET;
    return (order){.kind = access->op ? ORDER_ACCUMULATE : plain_kind,
                   .is_whole = type_bytes + data_bytes * (access->compare ? 2 : 1) <=
                               ORDER_LIMIT - (int)sizeof(order),
                   .has_data = access->origin_type != NULL,
                   .has_compare = access->compare != NULL,
                   .wants_result = access->result_type != NULL,
                   .op = access->op ? (uint16_t)access->op->object.handle : 0,
                   .type = *serialized ? -type_bytes : type->object.handle,
                   .offset = access->offset,
                   .target_count = access->target_count,
                   .bytes = access->bytes};
}

int message_access(tenon_win *win, const mca_osc_access *access)
{
    message_window *window = win->module;
    const void *type = NULL;
    order header = describe(access, &type);
    lock_on_first_use(window, access->rank);
    if (header.is_whole) {
        send_whole(window, access, &header, type);
    } else {
        send_order(window, access->rank, &header, sizeof header);
        if (type)
            message_send_bytes(window, &window->partners[access->rank], access->rank, TAG_BODY, type,
                               -header.type);
        if (header.has_data)
            send_data(window, access);
    }
    if (header.wants_result)
        expect_result(window, access);
    else if (header.is_whole && access->request)
        tenon_request_complete(access->request);

    /* A long run of operations must not pile up, here or from others. */
    if (++window->orders_sent % ORDERS_PER_PROGRESS == 0)
        tenon_progress();
    return TENON_SUCCESS;
}

static bool is_zero(void *count)
{
    return *(const int *)count == 0;
}

/* The ranks that a slot's `rank` stands for, from *first up to the result. */
static int span(const tenon_win *win, int rank, int *first)
{
    *first = rank == MCA_OSC_ALL ? 0 : rank;
    return rank == MCA_OSC_ALL ? win->size : rank + 1;
}

int message_flush_local(tenon_win *win, int rank)
{
    message_window *window = win->module;
    for (int target = 0, end = span(win, rank, &target); target < end; target++) {
        if (window->partners[target].pending > 0)
            tenon_wait_until(is_zero, &window->partners[target].pending, &win->object);
    }
    int error = window->error;
    window->error = TENON_SUCCESS;
    if (error == TENON_ERR_RMA_RANGE)
        return tenon_error(error, "an earlier operation reached memory that its target has not attached");
    return error ? tenon_error(error, "an earlier operation failed: %s", tenon_error_code_text(error))
                 : error;
}

int message_flush(tenon_win *win, int rank)
{
    message_window *window = win->module;
    for (int target = 0, end = span(win, rank, &target); target < end; target++) {
        if (window->partners[target].needs_flush)
            ask(window, target, ORDER_FLUSH);
    }
    return message_flush_local(win, rank);
}

int message_lock(tenon_win *win, int rank, bool exclusive)
{
    message_window *window = win->module;
    if (rank == MCA_OSC_ALL) {
        window->locks_all = true;
        lock_on_first_use(window, win->rank);
    } else {
        send_plain_order(window, rank, exclusive ? ORDER_LOCK_EXCLUSIVE : ORDER_LOCK_SHARED);
    }
    /* A lock on this process also guards its loads and stores, so it must be held on return. */
    return rank == MCA_OSC_ALL || rank == win->rank ? message_flush(win, win->rank) : TENON_SUCCESS;
}

/* A target sends results straight from its window, so its epoch must last until they have arrived. */
static void await_results(message_window *window, int rank)
{
    if (window->partners[rank].pending_results > 0)
        tenon_wait_until(is_zero, &window->partners[rank].pending_results, &window->win->object);
}

int message_unlock(tenon_win *win, int rank, bool exclusive)
{
    message_window *window = win->module;
    for (int target = 0, end = span(win, rank, &target); target < end; target++) {
        if (rank == MCA_OSC_ALL && !window->partners[target].is_locked)
            continue;
        window->partners[target].is_locked = false;
        await_results(window, target);
        ask(window, target, exclusive ? ORDER_UNLOCK_EXCLUSIVE : ORDER_UNLOCK_SHARED);
    }
    window->locks_all = false;
    return message_flush_local(win, rank);
}

int message_post(tenon_win *win, int origin)
{
    message_send_bytes(win->module, NULL, origin, TAG_POST, NULL, 0);
    return TENON_SUCCESS;
}

int message_start(tenon_win *win, int target)
{
    tenon_transfer transfer = message_transfer(win->module, target, TAG_POST, NULL, 0, NULL);
    return tenon_transfer_recv(&transfer, NULL);
}

int message_complete(tenon_win *win, int target)
{
    message_window *window = win->module;
    /* Only in a dynamic window can the target find an error, and only an answer brings it back. */
    if (win->flavor == TENON_WIN_FLAVOR_DYNAMIC && window->partners[target].needs_flush)
        ask(window, target, ORDER_FLUSH);
    await_results(window, target);
    send_plain_order(window, target, ORDER_COMPLETE);
    window->partners[target].needs_flush = false;
    return message_flush_local(win, target);
}
