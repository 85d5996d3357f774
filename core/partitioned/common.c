#include "core/partitioned/private.h"

#include "core/error/error.h"
#include "core/p2p/p2p.h"

int tenon_partitioned_create(const tenon_request_class *methods, tenon_transfer transfer, int partitions,
                             tenon_request **request)
{
    int64_t bytes;
    if (partitions < 0)
        return tenon_error(TENON_ERR_ARG, "the number of partitions is %d", partitions);
    if (transfer.count < 0)
        return tenon_error(TENON_ERR_COUNT, "the count of each partition is negative");
    if (transfer.rank == TENON_ANY_SOURCE)
        return tenon_error(TENON_ERR_RANK, "partitioned communication does not allow MPI_ANY_SOURCE");
    if (transfer.tag == TENON_ANY_TAG)
        return tenon_error(TENON_ERR_TAG, "partitioned communication does not allow MPI_ANY_TAG");
    if (__builtin_mul_overflow(transfer.count, partitions, &transfer.count) ||
        __builtin_mul_overflow(transfer.count, transfer.type->size, &bytes))
        return tenon_error(TENON_ERR_COUNT, "the size of %d such partitions overflows 63 bits", partitions);

    transfer.lane = TENON_LANE_PARTITIONED;
    *request = tenon_transfer_create(methods, &transfer);
    tenon_request_make_persistent(*request);
    return TENON_SUCCESS;
}

tenon_transfer tenon_partitioned_bytes(const tenon_request *whole, int tag, void *data, int64_t bytes)
{
    tenon_transfer transfer = whole->transfer;
    transfer.buffer = data;
    transfer.count = bytes;
    transfer.type = tenon_type_predefined(TENON_PACKED);
    transfer.tag = tag;
    return transfer;
}

tenon_transfer tenon_partitioned_elements(const tenon_request *whole, int tag, int64_t first, int64_t count)
{
    tenon_transfer transfer = whole->transfer;
    transfer.buffer = tenon_address_add(transfer.buffer, first * transfer.type->extent);
    transfer.count = count;
    transfer.tag = tag;
    return transfer;
}

int tenon_partitioned_check_index(const tenon_request *request, int partition, int partitions)
{
    if (partition >= 0 && partition < partitions)
        return TENON_SUCCESS;
    tenon_error_blame(request->owner);
    return tenon_error(TENON_ERR_ARG, "there is no partition %d: the request has %d", partition, partitions);
}

int tenon_partitioned_refuse_cancel(tenon_request *request)
{
    (void)request;
    return tenon_error(TENON_ERR_REQUEST, "a partitioned operation cannot be cancelled");
}
