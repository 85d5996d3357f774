/* For the symbols beyond MPI's own that binaries import from a vendor's library. */
#pragma once

#include "bindings/fortran/entry.h"

/* An executable's copy of the object keeps the first word, which is all that Tenon reads. */
#define PREDEFINED_OBJECT(name, bytes, handle) EXPORTED uint32_t name[(bytes) / sizeof(uint32_t)] = {handle}

/* A handle of the vendor's mpi_f08 module. It lets such a program load, and so be told why it cannot run. */
#define VENDOR_F08_CONSTANT(name) EXPORTED int ABI_F08_CONSTANT(name)
