/* Buffered sends, and the buffers that the application attaches for them. */
#pragma once

#include "core/request/request.h"
#include "core/session/session.h"

typedef struct tenon_buffer tenon_buffer;

void tenon_bsend_open(void);
void tenon_bsend_close(void);

/* Sends from the buffer of the communicator, or else its session, or else the process. `request` is NULL, or
 * the application's complete request, through which the message can then be cancelled. */
int tenon_bsend_start(const tenon_transfer *transfer, tenon_request *request);

/* Methods of such a request, whose context must start as NULL. */
int tenon_bsend_cancel(tenon_request *request);
int tenon_bsend_disown(tenon_request *request);

/* Waits for the messages of the buffer in a communicator's or session's slot, if any, and detaches it. */
int tenon_bsend_detach_all(tenon_buffer **slot);

/* In the detach calls, `address` points to a pointer. With no buffer attached they give NULL and 0. */
int tenon_buffer_attach(void *address, int64_t bytes);
int tenon_buffer_detach(void *address, int64_t *bytes);
int tenon_buffer_flush(void);
int tenon_buffer_iflush(tenon_request **request);

int tenon_comm_attach_buffer(tenon_comm *comm, void *address, int64_t bytes);
int tenon_comm_detach_buffer(tenon_comm *comm, void *address, int64_t *bytes);
int tenon_comm_flush_buffer(tenon_comm *comm);
int tenon_comm_iflush_buffer(tenon_comm *comm, tenon_request **request);

int tenon_session_attach_buffer(tenon_session *session, void *address, int64_t bytes);
int tenon_session_detach_buffer(tenon_session *session, void *address, int64_t *bytes);
int tenon_session_flush_buffer(tenon_session *session);
int tenon_session_iflush_buffer(tenon_session *session, tenon_request **request);
