/* The bsend framework: where a buffered message stays until it has been sent.
 *
 * Core packs a message into room that a module reserves, starts an ordinary send, and releases the room when
 * that send completes. At each attach call, the component of highest priority that accepts the buffer wins.
 * Every slot is called with the library's lock held, and none may block. */
#pragma once

#include "mca/component.h"

/* Each message may cost this much of the user's buffer beyond its packed size: the least MPI_BSEND_OVERHEAD
 * among the supported ABIs. */
enum { MCA_BSEND_MAX_OVERHEAD = 96 };

/* A module's own record of one attached buffer. */
typedef struct mca_bsend_buffer mca_bsend_buffer;

typedef struct mca_bsend_module {
    size_t size;
    /* Returns NULL to decline. `address` may have any alignment, or be TENON_BUFFER_AUTOMATIC, in which case
     * `bytes` is 0. */
    mca_bsend_buffer *(*attach)(void *address, int64_t bytes);
    /* Returns room for one packed message, or NULL when the buffer is full. */
    void *(*reserve)(mca_bsend_buffer *buffer, int64_t bytes);
    /* Takes the room back once its send has completed, in any order. `bytes` is what was reserved. */
    void (*release)(mca_bsend_buffer *buffer, void *room, int64_t bytes);
    /* Called once all room has been released. */
    void (*detach)(mca_bsend_buffer *buffer);
} mca_bsend_module;
