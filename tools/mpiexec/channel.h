/* Each rank's own socket to mpiexec. It carries PMI-1, which Tenon's ranks use because it starts in a tenth
 * of the time of PMIx, and which lets a program that has ended up on MPICH still run as one job. */
#pragma once

#include "tools/mpiexec/job.h"

/* Returns the rank's end, having named it in `variables`; or -1 and an allocated reason. */
int channel_create(job_rank *rank, word_list *variables, char **error);

/* Serves a process that mpiexec did not start. It counts as running until it closes its end. */
void channel_adopt(job_rank *rank, int descriptor);

/* Handles what the rank sent last, and closes the channel. */
void channel_close(job_rank *rank);

void channel_forget_job(launch_job *job);
