/* The life of a message in an attached buffer. */
#include "core/bsend/private.h"

#include "base/memory.h"
#include "core/datatype/datatype.h"
#include "core/error/error.h"
#include "core/request/transfer.h"

#include <inttypes.h>

/* A message, or a flush that completes on becoming the oldest entry. */
typedef struct entry {
    tenon_link link;
    tenon_buffer *buffer;
    tenon_request *send;   /* NULL for a flush */
    tenon_request *handle; /* the request that the application sees, or NULL */
} entry;

static entry *append_entry(tenon_buffer *buffer, tenon_request *send, tenon_request *handle)
{
    entry *added = tenon_alloc(sizeof *added);
    *added = (entry){.buffer = buffer, .send = send, .handle = handle};
    tenon_list_append(&buffer->entries, &added->link);
    return added;
}

static tenon_request *remove_entry(entry *removed)
{
    tenon_request *handle = removed->handle;
    tenon_list_remove(&removed->link);
    tenon_free(removed);
    return handle;
}

static void complete_flushes(tenon_buffer *buffer)
{
    tenon_list_for_each(link, &buffer->entries) {
        entry *oldest = tenon_container_of(link, entry, link);
        if (oldest->send)
            return;
        tenon_request *flush = remove_entry(oldest);
        flush->status.error = buffer->error;
        buffer->error = TENON_SUCCESS;
        tenon_request_complete(flush);
    }
}

static int query_flush(tenon_request *flush)
{
    int error = flush->status.error;
    return error ? tenon_error(error, "a buffered message could not be delivered") : TENON_SUCCESS;
}

tenon_request *tenon_buffer_start_flush(tenon_buffer *buffer, tenon_object *owner)
{
    static const tenon_request_class methods = {.query = query_flush};
    tenon_request *flush = tenon_request_create(&methods, owner);
    if (buffer) {
        append_entry(buffer, NULL, flush);
        complete_flushes(buffer);
    } else {
        tenon_request_complete(flush);
    }
    return flush;
}

static void end_send(tenon_request *send)
{
    entry *message = send->context;
    tenon_buffer *buffer = message->buffer;
    buffer->module->release(buffer->storage, send->transfer.buffer, send->transfer.count);
    if (send->status.error)
        buffer->error = send->status.error;

    tenon_request *handle = remove_entry(message);
    if (handle) {
        handle->context = NULL;
        handle->status.cancelled = send->status.cancelled;
        tenon_request_complete(handle);
    }
    complete_flushes(buffer);
    tenon_request_destroy(send);
}

int tenon_bsend_cancel(tenon_request *request)
{
    entry *message = request->context;
    if (message && request->complete) {
        request->complete = false;
        mca_pml.cancel(message->send);
    }
    return TENON_SUCCESS;
}

int tenon_bsend_disown(tenon_request *request)
{
    entry *message = request->context;
    if (message)
        message->handle = NULL;
    request->context = NULL;
    return TENON_SUCCESS;
}

static tenon_buffer *buffer_for(const tenon_comm *comm)
{
    if (comm->buffer)
        return comm->buffer;
    if (comm->session && comm->session->buffer)
        return comm->session->buffer;
    return tenon_process_buffer;
}

/* Earlier messages may have been received without this process having noticed yet. */
static void *reserve(tenon_buffer *buffer, int64_t bytes)
{
    void *room = buffer->module->reserve(buffer->storage, bytes);
    for (bool progressed = true; !room && progressed;) {
        progressed = tenon_progress();
        room = buffer->module->reserve(buffer->storage, bytes);
    }
    return room;
}

static TENON_COLD int refuse(const tenon_buffer *buffer, int64_t bytes)
{
    if (!buffer)
        return tenon_error(TENON_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach first");
    if (buffer->address == TENON_BUFFER_AUTOMATIC)
        return tenon_error(TENON_ERR_BUFFER, "out of memory for a buffered message of %" PRId64 " bytes",
                           bytes);
    return tenon_error(TENON_ERR_BUFFER,
                       "the attached buffer of %" PRId64 " bytes has no room for a message of %" PRId64
                       " bytes",
                       buffer->bytes, bytes);
}

static TENON_NOINLINE int send_copy(tenon_buffer *buffer, const tenon_transfer *transfer, int64_t bytes,
                                    tenon_request *handle)
{
    tenon_transfer packed = *transfer;
    packed.buffer = reserve(buffer, bytes);
    if (!packed.buffer)
        return refuse(buffer, bytes);
    packed.count = bytes;
    packed.type = tenon_type_predefined(TENON_PACKED);
    tenon_type_pack(transfer->type, transfer->buffer, 0, bytes, packed.buffer);

    tenon_request *send = tenon_transfer_create(&tenon_plain_request, &packed);
    send->context = append_entry(buffer, send, handle);
    send->on_complete = end_send;
    if (handle)
        handle->context = send->context;
    mca_pml.send(send);
    return TENON_SUCCESS;
}

int tenon_bsend_start(const tenon_transfer *transfer, tenon_request *request)
{
    if (transfer->rank == TENON_PROC_NULL)
        return TENON_SUCCESS;
    tenon_buffer *buffer = buffer_for(transfer->comm);
    int64_t bytes = transfer->count * transfer->type->size;

    /* A message that could never fit is refused even if it needs no room, so that the mistake always shows.
     */
    if (!buffer || (bytes > buffer->bytes && buffer->address != TENON_BUFFER_AUTOMATIC))
        return refuse(buffer, bytes);
    if (mca_pml.send_now(transfer))
        return TENON_SUCCESS;
    return send_copy(buffer, transfer, bytes, request);
}
