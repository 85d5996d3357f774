/* What one send, receive or probe is to do. */
#pragma once

#include "base/compiler.h"

typedef struct tenon_comm tenon_comm;
typedef struct tenon_request tenon_request;
typedef struct tenon_type tenon_type;

/* Messages match only within one lane of one communicator. */
typedef enum tenon_lane {
    TENON_LANE_USER,
    TENON_LANE_COLLECTIVE,
    TENON_LANE_LIBRARY,
    TENON_LANE_PARTITIONED,
    TENON_LANE_COUNT
} tenon_lane;

typedef struct tenon_transfer {
    void *buffer;
    int64_t count;
    tenon_type *type;
    tenon_comm *comm;
    /* A rank in comm->peers, or TENON_ANY_SOURCE. Never TENON_PROC_NULL. */
    int rank;
    /* From 0 to INT_MAX, or TENON_ANY_TAG. */
    int tag;
    /* A tenon_lane. */
    uint8_t lane;
    /* The send completes only once a receive has matched it. */
    bool synchronous;
} tenon_transfer;
