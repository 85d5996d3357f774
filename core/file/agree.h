/* Making one rank's failure every rank's. */
#pragma once

#include "core/comm/comm.h"

/* Collective. Returns this rank's `error` if it has one, and otherwise that of any other rank. */
int tenon_file_agree(tenon_comm *comm, int error);
