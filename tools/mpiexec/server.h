/* The embedded PMIx server. These functions are for the main thread. Those that can fail return false and an
 * allocated reason. */
#pragma once

#include "tools/mpiexec/job.h"

bool server_add_job(const launch_job *job, char **error);

/* Admits a rank, and sets the variables that lead it to the server. */
bool server_add_rank(const job_rank *rank, word_list *variables, char **error);

/* Handles every request that a rank made before it exited. */
void server_catch_up(const job_rank *rank);

void server_remove_job(const launch_job *job);
void server_close(void);
