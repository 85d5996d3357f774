#include "core/request/transfer.h"

int tenon_transfer_send(const tenon_transfer *transfer)
{
    if (mca_pml.send_now(transfer))
        return 0;
    tenon_request request;
    tenon_transfer_init(&request, transfer);
    mca_pml.send(&request);
    return tenon_transfer_finish(&request);
}

int tenon_transfer_recv(const tenon_transfer *transfer, tenon_status *status)
{
    tenon_request request;
    tenon_transfer_init(&request, transfer);
    mca_pml.recv(&request);
    int error = tenon_transfer_finish(&request);
    if (status) {
        status->source = request.status.source;
        status->tag = request.status.tag;
        status->cancelled = false;
        status->bytes = request.status.bytes;
    }
    return error;
}
