#pragma once

#include "framework/bsend/bsend.h"

/* Offers a buffer to the components by priority. Returns NULL if all decline. */
const mca_bsend_module *mca_bsend_select(void *address, int64_t bytes, mca_bsend_buffer **buffer);

void mca_bsend_open(void);
void mca_bsend_close(void);
