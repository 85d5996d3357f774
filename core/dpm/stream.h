/* Sockets between the leaders of two jobs. Messages keep moving while these wait. A deadline is a value of
 * tenon_nanoseconds, or MCA_DPM_NO_DEADLINE. */
#pragma once

#include "framework/dpm/dpm.h"

#include <poll.h>

/* As poll. Returns false at the deadline. With no descriptors it is a pause. */
bool tenon_stream_wait(struct pollfd *descriptors, int count, int64_t deadline);

/* Sends and receives at once; either size may be 0. Returns 0 or an errno value. */
int tenon_stream_transfer(int socket, const void *out, size_t out_bytes, void *in, size_t in_bytes,
                          int64_t deadline);

/* The exchange of mca_dpm_module, over a socket. It leaves nothing unread there. */
int tenon_stream_exchange(int socket, const void *mine, size_t bytes, void **theirs, size_t *their_bytes);

/* Equal in two processes if each can reach the other's abstract sockets and share its memory. */
uint64_t tenon_stream_locality(void);
