/* Attaching, flushing and detaching. The process, each communicator and each session have one slot. */
#include "core/bsend/private.h"

#include "base/memory.h"
#include "core/error/error.h"
#include "core/request/wait.h"
#include "framework/bsend/private.h"

#include <inttypes.h>
#include <string.h>

tenon_buffer *tenon_process_buffer;

static int attach(tenon_buffer **slot, void *address, int64_t bytes)
{
    if (*slot)
        return tenon_error(TENON_ERR_BUFFER, "a buffer is already attached; detach it first");
    if (address == TENON_BUFFER_AUTOMATIC)
        bytes = 0;
    if (bytes < 0)
        return tenon_error(TENON_ERR_ARG, "the buffer's size is %" PRId64, bytes);
    if (!address && bytes > 0)
        return tenon_error(TENON_ERR_BUFFER, "the buffer is a null pointer");

    mca_bsend_buffer *storage;
    const mca_bsend_module *module = mca_bsend_select(address, bytes, &storage);
    if (!module)
        return tenon_error(TENON_ERR_BUFFER, "no component that the parameter \"bsend\" permits accepts %s",
                           address == TENON_BUFFER_AUTOMATIC ? "MPI_BUFFER_AUTOMATIC" : "this buffer");

    tenon_buffer *buffer = tenon_alloc(sizeof *buffer);
    *buffer = (tenon_buffer){.module = module, .storage = storage, .address = address, .bytes = bytes};
    tenon_list_init(&buffer->entries);
    *slot = buffer;
    return TENON_SUCCESS;
}

static int flush(tenon_buffer *buffer)
{
    tenon_request *request = tenon_buffer_start_flush(buffer, NULL);
    tenon_request_wait(request);
    int error = request->methods->query(request);
    tenon_request_destroy(request);
    return error;
}

int tenon_bsend_detach_all(tenon_buffer **slot)
{
    tenon_buffer *buffer = *slot;
    if (!buffer)
        return TENON_SUCCESS;
    /* Other threads must add nothing during the wait. */
    *slot = NULL;
    int error = flush(buffer);
    buffer->module->detach(buffer->storage);
    tenon_free(buffer);
    return error;
}

static int detach(tenon_buffer **slot, void *address, int64_t *bytes)
{
    void *attached = *slot ? (*slot)->address : NULL;
    memcpy(address, &attached, sizeof attached);
    *bytes = *slot ? (*slot)->bytes : 0;
    return tenon_bsend_detach_all(slot);
}

void tenon_bsend_open(void)
{
    mca_bsend_open();
}

void tenon_bsend_close(void)
{
    tenon_bsend_detach_all(&tenon_process_buffer);
    mca_bsend_close();
}

int tenon_buffer_attach(void *address, int64_t bytes)
{
    return attach(&tenon_process_buffer, address, bytes);
}

int tenon_buffer_detach(void *address, int64_t *bytes)
{
    return detach(&tenon_process_buffer, address, bytes);
}

int tenon_buffer_flush(void)
{
    return flush(tenon_process_buffer);
}

int tenon_buffer_iflush(tenon_request **request)
{
    *request = tenon_buffer_start_flush(tenon_process_buffer, NULL);
    return TENON_SUCCESS;
}

int tenon_comm_attach_buffer(tenon_comm *comm, void *address, int64_t bytes)
{
    return attach(&comm->buffer, address, bytes);
}

int tenon_comm_detach_buffer(tenon_comm *comm, void *address, int64_t *bytes)
{
    return detach(&comm->buffer, address, bytes);
}

int tenon_comm_flush_buffer(tenon_comm *comm)
{
    return flush(comm->buffer);
}

int tenon_comm_iflush_buffer(tenon_comm *comm, tenon_request **request)
{
    *request = tenon_buffer_start_flush(comm->buffer, &comm->object);
    return TENON_SUCCESS;
}

int tenon_session_attach_buffer(tenon_session *session, void *address, int64_t bytes)
{
    return attach(&session->buffer, address, bytes);
}

int tenon_session_detach_buffer(tenon_session *session, void *address, int64_t *bytes)
{
    return detach(&session->buffer, address, bytes);
}

int tenon_session_flush_buffer(tenon_session *session)
{
    return flush(session->buffer);
}

int tenon_session_iflush_buffer(tenon_session *session, tenon_request **request)
{
    *request = tenon_buffer_start_flush(session->buffer, &session->object);
    return TENON_SUCCESS;
}
