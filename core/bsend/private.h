#pragma once

#include "core/bsend/bsend.h"
#include "framework/bsend/bsend.h"

struct tenon_buffer {
    const mca_bsend_module *module;
    mca_bsend_buffer *storage;
    void *address;
    int64_t bytes;
    /* Messages that are still being sent, and the flushes that wait for them, oldest first. */
    tenon_link entries;
    /* Of a send that failed since the last flush. */
    int error;
};

extern tenon_buffer *tenon_process_buffer;

/* Returns a request that completes when the messages now in `buffer`, which may be NULL, have been sent. */
tenon_request *tenon_buffer_start_flush(tenon_buffer *buffer, tenon_object *owner);
