/* The registry as a whole. For code inside libtenon and the tools. It works before MPI_Init and after
 * MPI_Finalize, so it lasts as long as the process. */
#pragma once

#include "mca/framework.h"

/* mpiexec passes `--mca NAME VALUE` to ranks in the variable MCA_COMMAND_LINE_PREFIX NAME, and its --tune
 * files, joined by commas, as the parameter mca_base_tune_files. */
#define MCA_COMMAND_LINE_PREFIX "TENON_CLI_MCA_"

/* Reads the environment and the files, fills the library's parameters and lists the plugin folders.
 * Only the first call does anything; the rest of the registry calls it as needed. */
void mca_registry_open(void);

/* Warns of each setting that names no parameter, with a suggestion; stops the job over a bad value or an
 * unknown component in a framework that is not open yet; and honours mpi_show_mca_params. Call it at
 * initialisation once the rank is known, so that only rank 0 speaks. Only the first call does anything. */
void mca_registry_check(void);

/* Declares the parameters of every installed component, excluded ones too, for tenon_info and MPI_T. */
void mca_registry_load_all(void);

/* The frameworks linked into the library, by name. */
int mca_framework_count(void);
mca_framework *mca_framework_at(int index);
mca_framework *mca_framework_find(const char *name);

/* Lines that tell what became of each component so far and why, then each parameter that is not at its
 * default, with its source. The caller frees the text. */
char *mca_registry_explain(void);
