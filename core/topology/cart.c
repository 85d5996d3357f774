/* Cartesian topologies. Ranks run in row-major order, and are never reordered. */
#include "base/memory.h"
#include "core/comm/private.h"
#include "core/error/error.h"
#include "core/topology/private.h"

/* The difference in rank between neighbours in one dimension. */
static int step_of(const tenon_topology *topology, int dimension)
{
    int step = 1;
    for (int later = dimension + 1; later < topology->cart.dimension_count; later++)
        step *= topology->cart.sizes[later];
    return step;
}

static int wrap(int64_t coordinate, int size)
{
    return (int)((coordinate % size + size) % size);
}

static int shift(const tenon_topology *topology, int rank, int dimension, int64_t distance)
{
    int size = topology->cart.sizes[dimension];
    int step = step_of(topology, dimension);
    int from = rank / step % size;
    int64_t to = from + distance;
    if (to < 0 || to >= size) {
        if (!topology->cart.periodic[dimension])
            return TENON_PROC_NULL;
        to = wrap(to, size);
    }
    return rank + ((int)to - from) * step;
}

/* The topology of the dimensions that `remain` marks, or of all if it is NULL. */
static tenon_topology *new_cart(int rank, int dimension_count, const int *sizes, const int *periodic,
                                const int *remain)
{
    int kept = 0;
    for (int i = 0; i < dimension_count; i++)
        kept += !remain || remain[i];
    int *rest = NULL;
    tenon_topology *topology = tenon_topology_new(TENON_CART, 2 * kept, 2 * kept, (int64_t)2 * kept, &rest);
    topology->cart.dimension_count = kept;
    topology->cart.sizes = rest;
    topology->cart.periodic = rest + kept;
    for (int i = 0, next = 0; i < dimension_count; i++) {
        if (remain && !remain[i])
            continue;
        topology->cart.sizes[next] = sizes[i];
        topology->cart.periodic[next++] = periodic[i] != 0;
    }
    for (int i = 0; i < 2 * kept; i++) {
        topology->sources[i] = shift(topology, rank, i / 2, i % 2 ? 1 : -1);
        topology->destinations[i] = topology->sources[i];
    }
    return topology;
}

static int map_grid(const tenon_comm *comm, int dimension_count, const int *sizes, int *size, int *rank)
{
    if (dimension_count < 0)
        return tenon_error(TENON_ERR_DIMS, "the number of dimensions is %d", dimension_count);
    int64_t nodes = 1;
    for (int i = 0; i < dimension_count; i++) {
        if (sizes[i] < 0)
            return tenon_error(TENON_ERR_DIMS, "dimension %d has the size %d", i, sizes[i]);
        nodes = tenon_min(nodes * sizes[i], INT32_MAX);
    }
    *size = (int)nodes;
    return tenon_topology_map(comm, nodes, rank);
}

int tenon_cart_map(tenon_comm *comm, int dimension_count, const int *sizes, int *rank)
{
    int size = 0;
    return map_grid(comm, dimension_count, sizes, &size, rank);
}

int tenon_cart_create(tenon_comm *comm, int dimension_count, const int *sizes, const int *periodic,
                      tenon_comm **cart)
{
    int size = 0;
    int rank = 0;
    int error = map_grid(comm, dimension_count, sizes, &size, &rank);
    if (!error)
        error = tenon_topology_take_ranks(comm, size, cart);
    if (!error && *cart)
        (*cart)->topology = new_cart(rank, dimension_count, sizes, periodic, NULL);
    return error;
}

/* The processes that differ from this one only in the remaining dimensions. */
static tenon_group *slice_group(const tenon_comm *comm, const int *remain)
{
    const int *sizes = comm->topology->cart.sizes;
    int last = comm->topology->cart.dimension_count - 1;
    int count = 1;
    for (int i = 0; i <= last; i++)
        count *= remain[i] ? sizes[i] : 1;
    int *peers = tenon_resize(NULL, count, sizeof *peers);
    for (int member = 0; member < count; member++) {
        int rank = 0;
        for (int i = last, step = 1, left = member; i >= 0; step *= sizes[i--]) {
            rank += (remain[i] ? left : comm->rank / step) % sizes[i] * step;
            left /= remain[i] ? sizes[i] : 1;
        }
        peers[member] = tenon_group_peer(comm->group, rank);
    }
    return tenon_group_from_peers(comm->session, count, peers);
}

static int check_array(const tenon_comm *comm, const int *array)
{
    int error = tenon_topology_require(comm, TENON_CART);
    if (!error && !array && comm->topology->cart.dimension_count > 0)
        return tenon_error(TENON_ERR_ARG, "the array with an entry for each dimension is a null pointer");
    return error;
}

int tenon_cart_sub(tenon_comm *comm, const int *remain, tenon_comm **part)
{
    int error = check_array(comm, remain);
    if (error)
        return error;
    tenon_group *group = slice_group(comm, remain);
    error = tenon_comm_derive(comm, group, NULL, part);
    tenon_object_release(&group->object);
    const tenon_topology *whole = comm->topology;
    if (!error)
        (*part)->topology = new_cart((*part)->rank, whole->cart.dimension_count, whole->cart.sizes,
                                     whole->cart.periodic, remain);
    return tenon_comm_publish(error, part);
}

int tenon_cartdim_get(tenon_comm *comm, int *dimension_count)
{
    int error = tenon_topology_require(comm, TENON_CART);
    if (!error)
        *dimension_count = comm->topology->cart.dimension_count;
    return error;
}

int tenon_cart_coords(tenon_comm *comm, int rank, int room, int *coordinates)
{
    int error = tenon_topology_require(comm, TENON_CART);
    if (error)
        return error;
    const tenon_topology *topology = comm->topology;
    if (rank < 0 || rank >= comm->size)
        return tenon_error(TENON_ERR_RANK, "rank %d is not in a grid of %d", rank, comm->size);
    if (room < topology->cart.dimension_count)
        return tenon_error(TENON_ERR_ARG, "the grid has %d dimensions, but there is room for %d",
                           topology->cart.dimension_count, room);
    for (int i = topology->cart.dimension_count - 1; i >= 0; i--) {
        coordinates[i] = rank % topology->cart.sizes[i];
        rank /= topology->cart.sizes[i];
    }
    return TENON_SUCCESS;
}

int tenon_cart_get(tenon_comm *comm, int room, int *sizes, int *periodic, int *coordinates)
{
    int error = tenon_cart_coords(comm, comm->rank, room, coordinates);
    if (error)
        return error;
    const tenon_topology *topology = comm->topology;
    tenon_topology_give(sizes, room, topology->cart.sizes, topology->cart.dimension_count);
    tenon_topology_give(periodic, room, topology->cart.periodic, topology->cart.dimension_count);
    return TENON_SUCCESS;
}

int tenon_cart_rank(tenon_comm *comm, const int *coordinates, int *rank)
{
    int error = check_array(comm, coordinates);
    if (error)
        return error;
    const tenon_topology *topology = comm->topology;
    int result = 0;
    for (int i = 0; i < topology->cart.dimension_count; i++) {
        int size = topology->cart.sizes[i];
        int coordinate = coordinates[i];
        if (coordinate < 0 || coordinate >= size) {
            if (!topology->cart.periodic[i])
                return tenon_error(TENON_ERR_ARG,
                                   "coordinate %d is outside dimension %d, of size %d and not periodic",
                                   coordinate, i, size);
            coordinate = wrap(coordinate, size);
        }
        result = result * size + coordinate;
    }
    *rank = result;
    return TENON_SUCCESS;
}

int tenon_cart_shift(tenon_comm *comm, int dimension, int distance, int *source, int *destination)
{
    int error = tenon_topology_require(comm, TENON_CART);
    if (error)
        return error;
    const tenon_topology *topology = comm->topology;
    if (dimension < 0 || dimension >= topology->cart.dimension_count)
        return tenon_error(TENON_ERR_ARG, "there is no dimension %d in a grid of %d dimensions", dimension,
                           topology->cart.dimension_count);
    *source = shift(topology, comm->rank, dimension, -(int64_t)distance);
    *destination = shift(topology, comm->rank, dimension, distance);
    return TENON_SUCCESS;
}
