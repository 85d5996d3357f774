/* What --map-by, --rank-by and --bind-to ask for. Bad input ends mpiexec with one message. */
#pragma once

#include <hwloc.h>
#include <stdbool.h>

/* Besides hwloc's types. */
enum {
    OBJECT_DEFAULT = -1,
    OBJECT_NONE = -2,
    OBJECT_SLOT = -3,
};

typedef struct placement_policy {
    int map_object;
    int ranks_per_object; /* 0: ranks go round the objects in turn */
    int cpus_per_rank;    /* 0 if not given */
    int rank_object;
    int bind_object;
    hwloc_obj_type_t cpu_type; /* what one slot is */
    bool refuse_oversubscription;
} placement_policy;

void policy_read(placement_policy *policy);

/* The word that users write for an object. */
const char *policy_object_name(int object);
