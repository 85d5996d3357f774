/* Distributed graph topologies, of which a process holds only its own edges. */
#include "base/memory.h"
#include "core/coll/coll.h"
#include "core/comm/private.h"
#include "core/error/error.h"
#include "core/topology/private.h"

static bool is_array(const int *weights)
{
    return weights && weights != TENON_UNWEIGHTED && weights != TENON_WEIGHTS_EMPTY;
}

static int check_edges(const tenon_comm *comm, int64_t count, const int *ranks, const int *weights)
{
    if (count < 0 || count > INT32_MAX)
        return tenon_error(TENON_ERR_ARG, "the number of edges is %lld", (long long)count);
    if (count > 0 && (!ranks || (weights != TENON_UNWEIGHTED && !is_array(weights))))
        return tenon_error(TENON_ERR_ARG, "there are edges, but no array of their ranks or weights");
    for (int i = 0; i < count; i++) {
        if (ranks[i] < 0 || ranks[i] >= comm->size)
            return tenon_error(TENON_ERR_RANK, "an edge names rank %d, in a communicator of %d", ranks[i],
                               comm->size);
        if (is_array(weights) && weights[i] < 0)
            return tenon_error(TENON_ERR_ARG, "an edge has the weight %d", weights[i]);
    }
    return tenon_comm_require_intra(comm);
}

static tenon_topology *new_graph(int source_count, int destination_count, bool weighted)
{
    int *rest = NULL;
    tenon_topology *topology = tenon_topology_new(TENON_DIST_GRAPH, source_count, destination_count,
                                                  (int64_t)source_count + destination_count, &rest);
    topology->distributed.weighted = weighted;
    topology->distributed.source_weights = rest;
    topology->distributed.destination_weights = rest + source_count;
    return topology;
}

static int attach(tenon_comm *comm, tenon_topology *topology, tenon_info *info, tenon_comm **graph)
{
    int error = tenon_topology_take_ranks(comm, comm->size, graph);
    if (error) {
        tenon_topology_release(topology);
        return error;
    }
    (*graph)->topology = topology;
    return tenon_comm_set_info(*graph, info);
}

int tenon_dist_graph_create_adjacent(tenon_comm *comm, int source_count, const int *sources,
                                     const int *source_weights, int destination_count,
                                     const int *destinations, const int *destination_weights,
                                     tenon_info *info, tenon_comm **graph)
{
    int error = check_edges(comm, source_count, sources, source_weights);
    if (!error)
        error = check_edges(comm, destination_count, destinations, destination_weights);
    if (error)
        return error;
    bool weighted = source_weights != TENON_UNWEIGHTED && destination_weights != TENON_UNWEIGHTED;
    tenon_topology *topology = new_graph(source_count, destination_count, weighted);
    tenon_topology_give(topology->sources, source_count, sources, source_count);
    tenon_topology_give(topology->destinations, destination_count, destinations, destination_count);
    if (weighted) {
        tenon_topology_give(topology->distributed.source_weights, source_count, source_weights, source_count);
        tenon_topology_give(topology->distributed.destination_weights, destination_count, destination_weights,
                            destination_count);
    }
    return attach(comm, topology, info, graph);
}

/* What one end of an edge is told about it. */
typedef struct edge_end {
    int is_outgoing;
    int other;
    int weight;
} edge_end;

/* Edge ends, sorted by the rank that they go to or come from. The counts and offsets are in bytes. */
typedef struct parcels {
    int64_t *counts;
    int64_t *offsets;
    int64_t total;
    edge_end *ends;
} parcels;

static parcels new_parcels(int size)
{
    int64_t *numbers = tenon_alloc_zeroed(size, 2 * sizeof(int64_t));
    return (parcels){.counts = numbers, .offsets = numbers + size};
}

static void lay_out(parcels *mail, int size)
{
    for (int rank = 0; rank < size; rank++) {
        mail->offsets[rank] = mail->total;
        mail->total += mail->counts[rank];
    }
    mail->ends = tenon_alloc(mail->total + 1);
}

/* Counts the end for `rank` until the parcels are laid out, and then stores it. */
static void post(parcels *mail, int64_t *filled, int rank, edge_end end)
{
    if (!mail->ends) {
        mail->counts[rank] += sizeof end;
        return;
    }
    mail->ends[(mail->offsets[rank] + filled[rank]) / sizeof end] = end;
    filled[rank] += sizeof end;
}

static parcels address_edges(int size, int count, const int *sources, const int *degrees,
                             const int *destinations, const int *weights)
{
    parcels mail = new_parcels(size);
    int64_t *filled = tenon_alloc_zeroed(size, sizeof *filled);
    for (int pass = 0; pass < 2; pass++) {
        for (int node = 0, edge = 0; node < count; node++) {
            for (int end = edge + degrees[node]; edge < end; edge++) {
                int weight = is_array(weights) ? weights[edge] : 1;
                post(&mail, filled, sources[node], (edge_end){true, destinations[edge], weight});
                post(&mail, filled, destinations[edge], (edge_end){false, sources[node], weight});
            }
        }
        if (pass == 0)
            lay_out(&mail, size);
    }
    tenon_free(filled);
    return mail;
}

static tenon_topology *collect_edges(const edge_end *ends, int count, bool weighted)
{
    int outgoing = 0;
    for (int i = 0; i < count; i++)
        outgoing += ends[i].is_outgoing;
    tenon_topology *topology = new_graph(count - outgoing, outgoing, weighted);
    for (int i = 0, in = 0, out = 0; i < count; i++) {
        if (ends[i].is_outgoing) {
            topology->destinations[out] = ends[i].other;
            topology->distributed.destination_weights[out++] = ends[i].weight;
        } else {
            topology->sources[in] = ends[i].other;
            topology->distributed.source_weights[in++] = ends[i].weight;
        }
    }
    return topology;
}

static int check_sources(const tenon_comm *comm, int count, const int *sources, const int *degrees,
                         int64_t *edge_count)
{
    int error = check_edges(comm, count, sources, TENON_UNWEIGHTED);
    for (int node = 0; node < count && !error; node++) {
        if (degrees[node] < 0)
            return tenon_error(TENON_ERR_ARG, "rank %d has the degree %d", sources[node], degrees[node]);
        *edge_count += degrees[node];
    }
    return error;
}

int tenon_dist_graph_create(tenon_comm *comm, int count, const int *sources, const int *degrees,
                            const int *destinations, const int *weights, tenon_info *info, tenon_comm **graph)
{
    int64_t edge_count = 0;
    int error = check_sources(comm, count, sources, degrees, &edge_count);
    if (!error)
        error = check_edges(comm, edge_count, destinations, weights);
    if (error)
        return error;

    parcels out = address_edges(comm->size, count, sources, degrees, destinations, weights);
    parcels in = new_parcels(comm->size);
    tenon_type *number = tenon_type_predefined(TENON_INT64_T);
    tenon_type *byte = tenon_type_predefined(TENON_BYTE);
    error = tenon_alltoall(out.counts, 1, number, in.counts, 1, number, comm, MCA_COLL_BLOCKING, NULL);
    if (!error) {
        lay_out(&in, comm->size);
        error = tenon_alltoallv(out.ends, out.counts, out.offsets, byte, in.ends, in.counts, in.offsets, byte,
                                comm, MCA_COLL_BLOCKING, NULL);
    }
    if (!error) {
        int end_count = (int)(in.total / sizeof(edge_end));
        error = attach(comm, collect_edges(in.ends, end_count, weights != TENON_UNWEIGHTED), info, graph);
    }
    tenon_free(out.counts);
    tenon_free(out.ends);
    tenon_free(in.counts);
    tenon_free(in.ends);
    return error;
}

int tenon_dist_graph_neighbors_count(tenon_comm *comm, int *source_count, int *destination_count,
                                     int *weighted)
{
    int error = tenon_topology_require(comm, TENON_DIST_GRAPH);
    if (error)
        return error;
    *source_count = comm->topology->source_count;
    *destination_count = comm->topology->destination_count;
    *weighted = comm->topology->distributed.weighted;
    return TENON_SUCCESS;
}

int tenon_dist_graph_neighbors(tenon_comm *comm, int source_room, int *sources, int *source_weights,
                               int destination_room, int *destinations, int *destination_weights)
{
    int error = tenon_topology_require(comm, TENON_DIST_GRAPH);
    if (error)
        return error;
    const tenon_topology *topology = comm->topology;
    tenon_topology_give(sources, source_room, topology->sources, topology->source_count);
    tenon_topology_give(destinations, destination_room, topology->destinations, topology->destination_count);
    if (topology->distributed.weighted && is_array(source_weights))
        tenon_topology_give(source_weights, source_room, topology->distributed.source_weights,
                            topology->source_count);
    if (topology->distributed.weighted && is_array(destination_weights))
        tenon_topology_give(destination_weights, destination_room, topology->distributed.destination_weights,
                            topology->destination_count);
    return TENON_SUCCESS;
}
