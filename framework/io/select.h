#pragma once

#include "framework/io/io.h"

/* Loads the components at the first call. NULL if none accepts the name. */
const mca_io_module *mca_io_select(const char *path);
void mca_io_close(void);
