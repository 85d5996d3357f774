/* A job of several hosts runs under the cluster's own launcher, with mpiexec's options translated. */
#pragma once

#include "tools/mpiexec/hosts.h"
#include "tools/mpiexec/policy.h"
#include "tools/mpiexec/rank_file.h"

typedef struct job_layout {
    placement_policy policy;
    host_list hosts;
    rank_file ranks;
} job_layout;

/* Reads the hosts and the placement from the options and their files. */
void layout_read(job_layout *layout);

/* For a job that stays on this host: takes its slots from a Slurm allocation, unless hosts were named. */
void layout_add_allocation(job_layout *layout);
void layout_clear(job_layout *layout);

/* Replaces this process by a cluster launcher, if the job needs one. */
void handover_if_needed(const job_layout *layout);
