#pragma once

#include "framework/osc/osc.h"

/* Collective. Offers the window to the components by priority; the first that does not refuse serves it, and
 * is stored in *module. Refusals are appended to *refusals. The first window loads the components. */
int mca_osc_select(struct tenon_win *win, const mca_osc_module **module, char **refusals);

void mca_osc_close(void);
