/* Every algorithm. catalog.h gives them their names, settings and restrictions. */
#pragma once

#include "patterns.h"

/* The site's choice, with the catalog's value wherever it has none. */
typedef struct tuned_settings {
    tree_shape shape;
    int radix;
    bool takes_radix; /* rules carry a fan-out whatever their algorithm, so most must ignore it */
    int max_requests;
    int64_t segment; /* bytes; INT64_MAX for no segments */
} tuned_settings;

/* An algorithm whose `call->bytes` is the size of its data is not run if that is 0. */
typedef void tuned_algorithm(mca_coll_plan *plan, const mca_coll_call *call, const tuned_settings *settings);

tuned_algorithm tuned_allgather_bruck;
tuned_algorithm tuned_allgather_direct;
tuned_algorithm tuned_allgather_doubling;
tuned_algorithm tuned_allgather_neighbor;
tuned_algorithm tuned_allgather_ring;
tuned_algorithm tuned_allgather_tree;

tuned_algorithm tuned_allreduce_doubling;
tuned_algorithm tuned_allreduce_gather;
tuned_algorithm tuned_allreduce_rabenseifner;
tuned_algorithm tuned_allreduce_ring;
tuned_algorithm tuned_allreduce_tree;

tuned_algorithm tuned_alltoall_bruck;
tuned_algorithm tuned_alltoall_direct;

tuned_algorithm tuned_barrier_dissemination;
tuned_algorithm tuned_barrier_doubling;
tuned_algorithm tuned_barrier_tree;

tuned_algorithm tuned_bcast_scatter_bruck;
tuned_algorithm tuned_bcast_scatter_ring;
tuned_algorithm tuned_bcast_tree;

tuned_algorithm tuned_gather_direct;
tuned_algorithm tuned_gather_in_turn;
tuned_algorithm tuned_gather_tree;
tuned_algorithm tuned_scatter_direct;
tuned_algorithm tuned_scatter_tree;

tuned_algorithm tuned_neighbor_direct;

tuned_algorithm tuned_reduce_rabenseifner;
tuned_algorithm tuned_reduce_tree;

tuned_algorithm tuned_reduce_scatter_doubling;
tuned_algorithm tuned_reduce_scatter_halving;
tuned_algorithm tuned_reduce_scatter_ring;
tuned_algorithm tuned_reduce_scatter_tree;

tuned_algorithm tuned_scan_chain;
tuned_algorithm tuned_scan_doubling;

/* The name of the algorithm that runs a call when the site has no wish; NULL if the operation has only one.
 */
const char *tuned_default_algorithm(const mca_coll_call *call);
