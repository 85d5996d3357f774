/* The one request type. It stands for any operation that completes later.
 *
 * Requests come from a pool and always have a handle, so one can be given to the application as it is.
 * A blocking call may keep its own on the stack instead. */
#pragma once

#include "base/list.h"
#include "core/object/object.h"
#include "framework/status.h"
#include "framework/transfer.h"

/* What differs between kinds of request. Any slot may be NULL. */
typedef struct tenon_request_class {
    /* Starts a persistent request again. The caller has run tenon_request_reset on it. */
    int (*start)(tenon_request *request);
    /* Asks to cancel. It is called for a complete request too. */
    int (*cancel)(tenon_request *request);
    /* Runs in the application's wait, test or get_status call, once the request is complete, and may change
     * its status. Returns the operation's error, from tenon_error. By default that is tenon_request_error. */
    int (*query)(tenon_request *request);
    /* Frees what the request owns, when it is destroyed. */
    int (*destroy)(tenon_request *request);
} tenon_request_class;

typedef void tenon_request_callback(tenon_request *request);

struct tenon_request {
    tenon_object object;
    bool complete;
    bool persistent;
    /* A persistent request that is not started. It is also complete. */
    bool inactive;
    /* Freed while incomplete, so completing destroys it. */
    bool abandoned;
    /* For the creator's own use. */
    int flags;
    const tenon_request_class *methods;
    /* The communicator, window or file whose handler takes the errors, or NULL. It is retained. */
    tenon_object *owner;
    /* Runs inside tenon_request_complete, under the lock. It may start operations, and reset or free the
     * request, but must not wait. */
    tenon_request_callback *on_complete;
    /* For the creator's own use. */
    void *context;
    tenon_status status;
    /* The whole length of a truncated message. */
    int64_t message_bytes;
    /* For point-to-point requests. In a pooled request, its type is retained unless NULL. */
    tenon_transfer transfer;
    /* These two belong to whoever carries the operation out. */
    tenon_link link;
    uint64_t room[12];
};

extern tenon_request *tenon_free_requests;
tenon_request *tenon_request_grow_pool(void);

/* Makes a request incomplete, with an empty status, ready to be carried out. */
static inline void tenon_request_reset(tenon_request *request)
{
    request->complete = false;
    request->inactive = false;
    /* The standard ABI's MPI_ANY_SOURCE and MPI_ANY_TAG. */
    request->status = (tenon_status){.source = -1, .tag = -2};
}

/* Prepares a request that lives on the stack or inside another structure. It does not retain `owner`. */
static inline void tenon_request_init(tenon_request *request, tenon_object *owner)
{
    request->object.kind = TENON_KIND_REQUEST;
    request->persistent = false;
    request->abandoned = false;
    request->on_complete = NULL;
    request->owner = owner;
    tenon_request_reset(request);
}

/* Returns an incomplete request from the pool. `methods` is never NULL. */
static inline tenon_request *tenon_request_create(const tenon_request_class *methods, tenon_object *owner)
{
    tenon_request *request = tenon_free_requests;
    if (tenon_unlikely(!request))
        request = tenon_request_grow_pool();
    tenon_free_requests = request->context;
    request->methods = methods;
    if (owner)
        tenon_object_retain(owner);
    request->transfer.type = NULL;
    tenon_request_init(request, owner);
    return request;
}

/* Returns a complete request to the pool, with the result of its destroy method. */
static inline int tenon_request_destroy(tenon_request *request)
{
    int error = tenon_unlikely(request->methods->destroy) ? request->methods->destroy(request) : 0;
    if (request->transfer.type)
        tenon_object_release((tenon_object *)request->transfer.type);
    if (request->owner)
        tenon_object_release(request->owner);
    request->object.kind = TENON_KIND_NONE;
    request->object.handle = tenon_handle_next(request->object.handle);
    request->context = tenon_free_requests;
    tenon_free_requests = request;
    return error;
}

/* Makes a pooled request's handle stale, and destroys it now or when it completes. */
static inline int tenon_request_free(tenon_request *request)
{
    if (request->complete)
        return tenon_request_destroy(request);
    request->abandoned = true;
    request->object.kind = TENON_KIND_NONE;
    return 0;
}

void tenon_request_complete_abandoned(tenon_request *request);

/* Ends the operation. Fill in the status first, and do not touch the request afterwards. */
static inline void tenon_request_complete(tenon_request *request)
{
    request->complete = true;
    if (tenon_unlikely(request->abandoned))
        tenon_request_complete_abandoned(request);
    else if (request->on_complete)
        request->on_complete(request);
}

/* For a complete request whose status has an error: records its explanation with tenon_error. */
int tenon_request_error(const tenon_request *request) TENON_COLD;

/* A class with no methods, for requests that need none. */
extern const tenon_request_class tenon_plain_request;

/* Visits every pooled request in use, abandoned ones too. */
void tenon_request_for_each(void (*visit)(tenon_request *request, void *context), void *context);

/* Waits until no pooled request with this owner is incomplete. */
void tenon_request_drain(tenon_object *owner);
