/* Makes programs that were linked to Open MPI or MPICH load Tenon's libraries of the same names. */
#pragma once

#include "tools/mpiexec/words.h"

/* Ends mpiexec if --abi is not a known name. */
void abi_check_option(void);

/* Sets the loader's variables for a program, whose `path` may be NULL if it was not found on this host.
 * Returns whether the program is linked directly to the standard ABI and not to PMIx, and so needs no PMIx
 * server at its start. On failure sets `*error` to an allocated reason. */
bool abi_prepare(const char *path, word_list *variables, char **error);

/* A program may load the vendor's own library all the same. This makes it join the job: Open MPI 4 would run
 * each rank alone, and MPICH would refuse to choose between PMI-1 and PMIx. */
void abi_guide_vendors(word_list *variables);
