/* The ranks' standard input. */
#pragma once

/* Returns a descriptor, which the caller closes, for a rank of the first job; -1 and errno on failure. */
int input_for_rank(int rank);
int input_empty(void);

/* Starts copying to the ranks that do not read mpiexec's input themselves. */
void input_start(void);
