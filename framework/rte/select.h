#pragma once

#include "framework/rte/rte.h"

/* Chooses the module of the launcher that started this process, and fills in mca_rte. */
void mca_rte_select(void);
