#pragma once

#include "framework/rte/rte.h"

/* Call this before anything can fail: under Tenon's mpiexec, an error that all ranks find is then shown once.
 */
void mca_rte_prepare(void);

/* Chooses the module of the launcher that started this process, and fills in mca_rte. */
void mca_rte_select(void);
