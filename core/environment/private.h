#pragma once

#include "core/environment/environment.h"

/* MPI_INFO_ENV. */
extern tenon_info *tenon_info_env;

void tenon_memory_close(void);
