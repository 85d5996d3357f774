/* What the three kinds of topology share. */
#pragma once

#include "core/topology/topology.h"

/* A topology with its neighbour arrays unset, and `extra` more integers from *rest on. */
tenon_topology *tenon_topology_new(int kind, int source_count, int destination_count, int64_t extra,
                                   int **rest);

/* Copies `count` integers to *rest and moves that past them. Returns where they are. */
int *tenon_topology_store(int **rest, const int *values, int count);

/* Copies as many of `count` integers as there is room for. */
void tenon_topology_give(int *to, int room, const int *values, int count);

/* Returns MPI_ERR_TOPOLOGY unless the communicator has a topology of this kind. */
int tenon_topology_require(const tenon_comm *comm, int kind);

/* This process's rank in a topology of `size` nodes laid over `comm`, or TENON_UNDEFINED. */
int tenon_topology_map(const tenon_comm *comm, int64_t size, int *rank);

/* Collective: a communicator, with a handle, of the first `size` ranks; NULL on the others. */
int tenon_topology_take_ranks(tenon_comm *comm, int size, tenon_comm **part);
