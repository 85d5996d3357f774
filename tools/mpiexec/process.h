/* Finds and starts one program. */
#pragma once

#include "tools/mpiexec/options.h"

#include <hwloc.h>
#include <sys/types.h>

typedef struct process_request {
    const char *path;
    char **arguments;
    char **environment;
    const char *directory;     /* or NULL */
    hwloc_const_cpuset_t cpus; /* or NULL */
    int standard[3];           /* become descriptors 0, 1 and 2 */
    int inherited;             /* stays open under its own number; or -1 */
    pid_t *group;              /* the keeper's place for this process */
} process_request;

/* Raises mpiexec's limit on descriptors, and notes the limit and signal state that ranks are to inherit. */
void process_prepare(void);

/* Returns the allocated absolute path of the program's executable, or NULL and an allocated reason. */
char *process_find(const job_program *program, const char *search_path, char **error);

/* Runs a helper to its end and returns what it printed, allocated; NULL if that is nothing. */
char *process_output(char *const *arguments);

/* Returns the new process's id, or -1 and an allocated reason. */
pid_t process_start(const process_request *request, char **error);
