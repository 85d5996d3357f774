/* Point-to-point traffic through the selected pml, for the bindings and for the library's own use. */
#pragma once

#include "core/request/wait.h"
#include "framework/pml/pml.h"

/* Field by field: a wide load of fields that were just stored would wait for every earlier store, such as one
 * to a peer's cache line. */
static inline void tenon_transfer_assign(tenon_transfer *to, const tenon_transfer *from)
{
    to->buffer = from->buffer;
    to->count = from->count;
    to->type = from->type;
    to->comm = from->comm;
    to->rank = from->rank;
    to->tag = from->tag;
    to->lane = from->lane;
    to->synchronous = from->synchronous;
}

/* Returns a pooled request for a transfer, which keeps its communicator and type alive. Start it with
 * mca_pml.send or mca_pml.recv. */
static inline tenon_request *tenon_transfer_create(const tenon_request_class *methods,
                                                   const tenon_transfer *transfer)
{
    tenon_request *request = tenon_request_create(methods, (tenon_object *)transfer->comm);
    tenon_transfer_assign(&request->transfer, transfer);
    tenon_object_retain((tenon_object *)transfer->type);
    return request;
}

/* Prepares the caller's own request for a transfer, and retains nothing. */
static inline void tenon_transfer_init(tenon_request *request, const tenon_transfer *transfer)
{
    tenon_request_init(request, (tenon_object *)transfer->comm);
    tenon_transfer_assign(&request->transfer, transfer);
}

/* Waits for a request, and returns its error as tenon_error does. */
static inline int tenon_transfer_finish(tenon_request *request)
{
    tenon_request_wait(request);
    return tenon_unlikely(request->status.error) ? tenon_request_error(request) : 0;
}

/* Blocking forms. `status` may be NULL; its error field is left alone. */
int tenon_transfer_send(const tenon_transfer *transfer);
int tenon_transfer_recv(const tenon_transfer *transfer, tenon_status *status);
