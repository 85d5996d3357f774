/* Generalized requests: operations that the application carries out itself. */
#include "core/completion/completion.h"

#include "core/error/error.h"
#include "core/request/wait.h"

/* Lives in the request's room. */
typedef struct __attribute__((may_alias)) generalized {
    tenon_callback query;
    tenon_callback release;
    tenon_callback cancel;
    bool freed;
} generalized;

_Static_assert(sizeof(generalized) <= sizeof((tenon_request *)NULL)->room, "the callbacks must fit");

static generalized *state_of(tenon_request *request)
{
    return (generalized *)request->room;
}

static int resume(const char *call, const char *callback, int error)
{
    tenon_call_resume(call);
    if (error)
        return tenon_error(error, "the generalized request's %s function returned error %d", callback, error);
    return TENON_SUCCESS;
}

static int query(tenon_request *request)
{
    const tenon_callback *callback = &state_of(request)->query;
    const char *call = tenon_call_suspend();
    int error = ((tenon_grequest_query *)callback->function)(callback->context, &request->status);
    return resume(call, "query", error);
}

static int cancel(tenon_request *request)
{
    const tenon_callback *callback = &state_of(request)->cancel;
    int complete = request->complete;
    const char *call = tenon_call_suspend();
    int error = ((tenon_grequest_cancel *)callback->function)(callback->context, complete);
    return resume(call, "cancel", error);
}

static void destroy_callbacks(const generalized *state)
{
    tenon_callback_destroy(&state->query);
    tenon_callback_destroy(&state->release);
    tenon_callback_destroy(&state->cancel);
}

static int destroy(tenon_request *request)
{
    const generalized *state = state_of(request);
    const char *call = tenon_call_suspend();
    int error = ((tenon_grequest_free *)state->release.function)(state->release.context);
    error = resume(call, "free", error);
    destroy_callbacks(state);
    return error;
}

static const tenon_request_class methods = {.cancel = cancel, .query = query, .destroy = destroy};

int tenon_grequest_start(tenon_callback on_query, tenon_callback on_free, tenon_callback on_cancel,
                         tenon_request **request)
{
    generalized state = {.query = on_query, .release = on_free, .cancel = on_cancel};
    if (!on_query.function || !on_free.function || !on_cancel.function) {
        destroy_callbacks(&state);
        return tenon_error(TENON_ERR_ARG, "a generalized request needs all three of its functions");
    }
    *request = tenon_request_create(&methods, NULL);
    *state_of(*request) = state;
    return TENON_SUCCESS;
}

int tenon_grequest_complete(tenon_request *request)
{
    if (request->methods != &methods)
        return tenon_error(TENON_ERR_REQUEST, "the request is not a generalized request");
    if (request->complete)
        return tenon_error(TENON_ERR_REQUEST, "the generalized request is already complete");
    tenon_request_complete(request);
    if (state_of(request)->freed)
        return tenon_request_destroy(request);
    tenon_wait_interrupt();
    return TENON_SUCCESS;
}

bool tenon_grequest_defer_free(tenon_request *request)
{
    if (request->methods != &methods || request->complete)
        return false;
    state_of(request)->freed = true;
    return true;
}
