/* Virtual topologies. A topology never changes, so duplicates of a communicator share it. */
#pragma once

#include "core/comm/comm.h"

typedef struct tenon_topology {
    int kind; /* TENON_CART, TENON_GRAPH or TENON_DIST_GRAPH */
    /* This process's neighbours, in the order of the neighbourhood collectives. A Cartesian topology lists
     * the lower and then the upper one of each dimension in both, with TENON_PROC_NULL at an edge. */
    int source_count;
    int destination_count;
    int *sources;
    int *destinations;

    /* The rest is private to the core. */
    int references;
    union {
        struct {
            int dimension_count;
            int *sizes;
            int *periodic;
        } cart;
        struct {
            int node_count;
            int *edge_ends; /* node i's edges end before edges[edge_ends[i]] */
            int *edges;
        } graph;
        struct {
            bool weighted;
            int *source_weights;
            int *destination_weights;
        } distributed;
    };
    int storage[]; /* holds all the arrays */
} tenon_topology;

void tenon_topology_release(tenon_topology *topology);

int tenon_topo_test(tenon_comm *comm, int *kind);
int tenon_dims_create(int node_count, int dimension_count, int *sizes);

int tenon_cart_create(tenon_comm *comm, int dimension_count, const int *sizes, const int *periodic,
                      tenon_comm **cart);
int tenon_cart_map(tenon_comm *comm, int dimension_count, const int *sizes, int *rank);
int tenon_cart_sub(tenon_comm *comm, const int *remain, tenon_comm **part);
int tenon_cartdim_get(tenon_comm *comm, int *dimension_count);
int tenon_cart_get(tenon_comm *comm, int room, int *sizes, int *periodic, int *coordinates);
int tenon_cart_rank(tenon_comm *comm, const int *coordinates, int *rank);
int tenon_cart_coords(tenon_comm *comm, int rank, int room, int *coordinates);
int tenon_cart_shift(tenon_comm *comm, int dimension, int distance, int *source, int *destination);

int tenon_graph_create(tenon_comm *comm, int node_count, const int *edge_ends, const int *edges,
                       tenon_comm **graph);
int tenon_graph_map(tenon_comm *comm, int node_count, const int *edge_ends, const int *edges, int *rank);
int tenon_graphdims_get(tenon_comm *comm, int *node_count, int *edge_count);
int tenon_graph_get(tenon_comm *comm, int node_room, int edge_room, int *edge_ends, int *edges);
int tenon_graph_neighbors_count(tenon_comm *comm, int rank, int *count);
int tenon_graph_neighbors(tenon_comm *comm, int rank, int room, int *neighbors);

/* A weight array may be TENON_UNWEIGHTED or TENON_WEIGHTS_EMPTY. */
int tenon_dist_graph_create(tenon_comm *comm, int count, const int *sources, const int *degrees,
                            const int *destinations, const int *weights, tenon_info *info,
                            tenon_comm **graph);
int tenon_dist_graph_create_adjacent(tenon_comm *comm, int source_count, const int *sources,
                                     const int *source_weights, int destination_count,
                                     const int *destinations, const int *destination_weights,
                                     tenon_info *info, tenon_comm **graph);
int tenon_dist_graph_neighbors_count(tenon_comm *comm, int *source_count, int *destination_count,
                                     int *weighted);
int tenon_dist_graph_neighbors(tenon_comm *comm, int source_room, int *sources, int *source_weights,
                               int destination_room, int *destinations, int *destination_weights);
