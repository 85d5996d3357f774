/* The outcome of a receive. It has the layout of the standard ABI's MPI_Status. */
#pragma once

#include <stdint.h>

/* Users' statuses are aligned only as an int is. */
typedef int64_t tenon_status_count __attribute__((aligned(4)));

typedef struct __attribute__((may_alias)) tenon_status {
    int source;
    int tag;
    int error;
    int cancelled;
    tenon_status_count bytes;
    int unused[2];
} tenon_status;
