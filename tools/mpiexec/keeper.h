/* The keeper is a small process that outlives mpiexec just long enough to kill the ranks and all that they
 * started, should mpiexec itself be killed. Each rank leads a process group. */
#pragma once

#include <sys/types.h>

/* Call before any thread starts. */
void keeper_start(void);

/* Returns the place where a new rank records its group before it runs anything, or NULL if all are taken. */
pid_t *keeper_reserve(void);

/* Forgets a group if it has no member left, since its number can then be given to a stranger. */
void keeper_forget_if_empty(pid_t *group);
void keeper_forget_all_empty(void);

/* Kills whatever is left in any group. */
void keeper_kill_all(void);

/* Ends the keeper, leaving the groups alone. */
void keeper_stop(void);
