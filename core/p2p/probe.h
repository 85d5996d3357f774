/* Probes, and receives of the messages that a matched probe has taken. */
#pragma once

#include "core/request/request.h"

typedef struct tenon_message_object {
    tenon_object object;
    tenon_comm *comm; /* retained; NULL for MPI_MESSAGE_NO_PROC */
    int source;
    int tag;
    void *matched; /* the pml's */
} tenon_message_object;

void tenon_probe_open(void);
void tenon_probe_close(void);

int tenon_probe(int source, int tag, tenon_comm *comm, tenon_status *status);
int tenon_iprobe(int source, int tag, tenon_comm *comm, int *flag, tenon_status *status);
int tenon_mprobe(int source, int tag, tenon_comm *comm, tenon_message_object **message, tenon_status *status);
int tenon_improbe(int source, int tag, tenon_comm *comm, int *flag, tenon_message_object **message,
                  tenon_status *status);

int tenon_mrecv(void *buffer, int64_t count, tenon_type *type, tenon_message_object **message,
                tenon_status *status);
int tenon_imrecv(void *buffer, int64_t count, tenon_type *type, tenon_message_object **message,
                 tenon_request **request);
