/* This host's processors, cut down to those that the job may use. Cores and hardware threads are numbered
 * from 0 within what mpiexec inherited. */
#pragma once

#include <hwloc.h>

extern hwloc_topology_t topology;

/* Applies --cpu-set, whose numbers count objects of `cpu_type`. */
void topology_open(hwloc_obj_type_t cpu_type);

/* The depth of a type of object; for cores on a host that shows none, that of the hardware threads.
 * Ends mpiexec if the host has no such objects. */
int topology_depth(int type);

/* The CPUs of the objects inside `within` that a list such as "0,2-3" or "*" names. Ends mpiexec, naming
 * `place`, if the list is bad. The caller frees the set. */
hwloc_cpuset_t topology_read_list(const char *list, int type, hwloc_const_cpuset_t within, const char *place);

/* Returns allocated text such as "package 0, cores 2-3 (CPUs 2-3,10-11)". */
char *topology_describe(hwloc_const_cpuset_t cpus);

/* An empty set. */
hwloc_cpuset_t topology_new_set(void);
