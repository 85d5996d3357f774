/* Graph topologies, of which every process holds the whole. */
#include "core/error/error.h"
#include "core/topology/private.h"

static int first_edge(const int *edge_ends, int node)
{
    return node > 0 ? edge_ends[node - 1] : 0;
}

int tenon_graph_map(tenon_comm *comm, int node_count, const int *edge_ends, const int *edges, int *rank)
{
    if (node_count < 0)
        return tenon_error(TENON_ERR_ARG, "the number of nodes is %d", node_count);
    int error = tenon_topology_map(comm, node_count, rank);
    if (error)
        return error;
    for (int node = 0; node < node_count; node++) {
        if (edge_ends[node] < first_edge(edge_ends, node))
            return tenon_error(TENON_ERR_ARG, "the index falls at node %d, to %d", node, edge_ends[node]);
    }
    int edge_count = first_edge(edge_ends, node_count);
    if (edge_count > 0 && !edges)
        return tenon_error(TENON_ERR_ARG, "the array of edges is a null pointer");
    for (int i = 0; i < edge_count; i++) {
        if (edges[i] < 0 || edges[i] >= node_count)
            return tenon_error(TENON_ERR_ARG, "edge %d leads to node %d, in a graph of %d", i, edges[i],
                               node_count);
    }
    return TENON_SUCCESS;
}

int tenon_graph_create(tenon_comm *comm, int node_count, const int *edge_ends, const int *edges,
                       tenon_comm **graph)
{
    int rank = 0;
    int error = tenon_graph_map(comm, node_count, edge_ends, edges, &rank);
    if (!error)
        error = tenon_topology_take_ranks(comm, node_count, graph);
    if (error || !*graph)
        return error;

    int edge_count = first_edge(edge_ends, node_count);
    int *rest = NULL;
    tenon_topology *topology = tenon_topology_new(TENON_GRAPH, 0, 0, (int64_t)node_count + edge_count, &rest);
    topology->graph.node_count = node_count;
    topology->graph.edge_ends = tenon_topology_store(&rest, edge_ends, node_count);
    topology->graph.edges = tenon_topology_store(&rest, edges, edge_count);
    topology->source_count = edge_ends[rank] - first_edge(edge_ends, rank);
    topology->sources = topology->graph.edges + first_edge(edge_ends, rank);
    topology->destination_count = topology->source_count;
    topology->destinations = topology->sources;
    (*graph)->topology = topology;
    return TENON_SUCCESS;
}

int tenon_graphdims_get(tenon_comm *comm, int *node_count, int *edge_count)
{
    int error = tenon_topology_require(comm, TENON_GRAPH);
    if (error)
        return error;
    *node_count = comm->topology->graph.node_count;
    *edge_count = first_edge(comm->topology->graph.edge_ends, *node_count);
    return TENON_SUCCESS;
}

int tenon_graph_get(tenon_comm *comm, int node_room, int edge_room, int *edge_ends, int *edges)
{
    int node_count = 0;
    int edge_count = 0;
    int error = tenon_graphdims_get(comm, &node_count, &edge_count);
    if (error)
        return error;
    tenon_topology_give(edge_ends, node_room, comm->topology->graph.edge_ends, node_count);
    tenon_topology_give(edges, edge_room, comm->topology->graph.edges, edge_count);
    return TENON_SUCCESS;
}

int tenon_graph_neighbors_count(tenon_comm *comm, int rank, int *count)
{
    int error = tenon_topology_require(comm, TENON_GRAPH);
    if (error)
        return error;
    if (rank < 0 || rank >= comm->size)
        return tenon_error(TENON_ERR_RANK, "rank %d is not in a graph of %d nodes", rank, comm->size);
    const int *edge_ends = comm->topology->graph.edge_ends;
    *count = edge_ends[rank] - first_edge(edge_ends, rank);
    return TENON_SUCCESS;
}

int tenon_graph_neighbors(tenon_comm *comm, int rank, int room, int *neighbors)
{
    int count = 0;
    int error = tenon_graph_neighbors_count(comm, rank, &count);
    if (error)
        return error;
    const tenon_topology *topology = comm->topology;
    tenon_topology_give(neighbors, room, topology->graph.edges + first_edge(topology->graph.edge_ends, rank),
                        count);
    return TENON_SUCCESS;
}
