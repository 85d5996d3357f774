/* The ranks' environment. */
#pragma once

#include "tools/mpiexec/job.h"

/* Takes a copy of mpiexec's environment and applies the options to it. Call it before mpiexec sets variables
 * for its own libraries. */
void environment_open(void);

/* The NAME=VALUE entries that the options add to the environment. */
const word_list *environment_additions(void);

/* The value that ranks get, or NULL. */
const char *environment_value(const char *name);

/* Fills an empty list with what all ranks of a program get. */
void environment_for_program(word_list *variables, const launch_job *job, const job_program *program);

void environment_set_rank(word_list *variables, int rank);

typedef enum list_end { AT_FRONT, AT_END } list_end;

/* Adds an entry to a variable that lists folders or files, unless it is there. */
void environment_extend(word_list *variables, const char *name, const char *entry, list_end end);
