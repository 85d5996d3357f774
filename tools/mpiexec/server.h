/* The embedded PMIx server. It starts when a rank first needs it. For the main thread. */
#pragma once

#include "tools/mpiexec/job.h"

/* Sets the variables that lead a rank to the server. On failure returns false and an allocated reason. */
bool server_admit(const job_rank *rank, word_list *variables, char **error);

void server_forget_job(const launch_job *job);
void server_close(void);
