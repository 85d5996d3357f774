/* Partitioned communication. */
#pragma once

#include "core/comm/comm.h"
#include "core/request/request.h"

int tenon_psend_init(const void *buffer, int partitions, int64_t count, tenon_type *type, int rank, int tag,
                     tenon_comm *comm, tenon_info *info, tenon_request **request);
int tenon_precv_init(void *buffer, int partitions, int64_t count, tenon_type *type, int rank, int tag,
                     tenon_comm *comm, tenon_info *info, tenon_request **request);

int tenon_pready(int partition, tenon_request *request);
int tenon_pready_range(int first, int last, tenon_request *request);
int tenon_pready_list(int length, const int *partitions, tenon_request *request);
int tenon_parrived(tenon_request *request, int partition, int *flag);
