/* How many ranks the first job has on this host, and the CPUs of each. Bad input ends mpiexec. */
#pragma once

#include "tools/mpiexec/hosts.h"
#include "tools/mpiexec/policy.h"
#include "tools/mpiexec/rank_file.h"

typedef struct job_placement {
    int size;
    int slots;
    int cpu_count;            /* that the ranks have between them */
    hwloc_cpuset_t *bindings; /* NULL if ranks are not bound */
} job_placement;

/* Also fills in the count of a program that was given none. */
void placement_make(job_placement *placement, const placement_policy *policy, const host_list *hosts,
                    const rank_file *ranks);

/* Prints what --display-map, --report-bindings and --explain ask for. */
void placement_report(const job_placement *placement);

void placement_clear(job_placement *placement);
