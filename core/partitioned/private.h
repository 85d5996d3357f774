/* The protocol, all in the partitioned lane and all from sender to receiver.
 *
 * At initialisation the sender makes an offer under the application's tag, so the pml pairs the requests in
 * the order in which they were made. The offer names a channel: a negative tag, which no offer can have.
 * Each run of ready partitions then travels on the channel as two messages, its extent and its data.
 * A transfer without data sends one empty extent, once all its partitions are ready. */
#pragma once

#include "core/partitioned/partitioned.h"

typedef struct tenon_partition_offer {
    int64_t channel;
    int64_t bytes;
} tenon_partition_offer;

/* In the packed stream of the whole buffer. */
typedef struct tenon_partition_extent {
    int64_t offset;
    int64_t bytes;
} tenon_partition_extent;

/* Makes an inactive request whose transfer covers all the partitions. */
int tenon_partitioned_create(const tenon_request_class *methods, tenon_transfer transfer, int partitions,
                             tenon_request **request);

/* One of the protocol's own messages to or from the peer of `whole`. */
tenon_transfer tenon_partitioned_bytes(const tenon_request *whole, int tag, void *data, int64_t bytes);

/* The elements of `whole` from `first` on. */
tenon_transfer tenon_partitioned_elements(const tenon_request *whole, int tag, int64_t first, int64_t count);

int tenon_partitioned_check_index(const tenon_request *request, int partition, int partitions);
int tenon_partitioned_refuse_cancel(tenon_request *request);
