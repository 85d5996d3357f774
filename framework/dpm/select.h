/* Chooses dpm modules. The framework opens at its first use, so most jobs never load it. */
#pragma once

#include "framework/dpm/dpm.h"

typedef enum mca_dpm_service { MCA_DPM_PORTS, MCA_DPM_NAMES, MCA_DPM_SPAWNING } mca_dpm_service;

typedef struct mca_dpm_choice {
    const char *name;
    const mca_dpm_module *module; /* NULL if none was found */
} mca_dpm_choice;

/* The permitted module of highest priority that offers the service. */
mca_dpm_choice mca_dpm_select(mca_dpm_service service);

/* The permitted module whose port this is. `*address` is then the rest of the name. */
mca_dpm_choice mca_dpm_select_for_port(const char *port, const char **address);

/* The default time limit of connecting and spawning, in seconds. */
int mca_dpm_timeout(void);

void mca_dpm_close(void);
