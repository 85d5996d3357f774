/* Starting, cancelling and freeing requests. */
#include "core/completion/completion.h"

#include "core/error/error.h"

static int blame_owner(const tenon_request *request, int error)
{
    if (tenon_unlikely(error))
        tenon_error_blame(request->owner);
    return error;
}

static int start(tenon_request *request)
{
    if (!request->persistent)
        return tenon_error(TENON_ERR_REQUEST, "the request is not persistent");
    if (!request->inactive)
        return tenon_error(TENON_ERR_REQUEST,
                           "the request is still active; wait for it before starting it again");

    tenon_request_reset(request);
    int error = request->methods->start(request);
    if (tenon_unlikely(error)) {
        request->complete = true;
        request->inactive = true;
    }
    return error;
}

int tenon_start(tenon_request **request)
{
    return blame_owner(*request, start(*request));
}

int tenon_startall(int count, tenon_request **requests)
{
    int error = TENON_SUCCESS;
    for (int i = 0; i < count && !error; i++)
        error = tenon_start(&requests[i]);
    return error;
}

int tenon_cancel(tenon_request *request)
{
    if (request->inactive || !request->methods->cancel)
        return TENON_SUCCESS;
    return blame_owner(request, request->methods->cancel(request));
}

int tenon_request_release(tenon_request **request)
{
    tenon_request *target = *request;
    *request = NULL;
    return tenon_grequest_defer_free(target) ? TENON_SUCCESS : tenon_request_free(target);
}
