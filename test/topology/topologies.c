// run: -n 7
#include "check.h"

static int rank;
static int size;

static void check_array(const int *actual, const int *expected, int count)
{
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(actual[i], expected[i]);
}

static void dimensions_are_as_even_as_possible(void)
{
    for (int nodes = 1; nodes <= 1000; nodes++) {
        int best = nodes;
        for (int small = 1; small * small * small <= nodes; small++) {
            for (int middle = small; small * middle * middle <= nodes; middle++) {
                if (nodes % (small * middle) == 0 && nodes / (small * middle) - small < best)
                    best = nodes / (small * middle) - small;
            }
        }
        int sizes[3] = {0};
        MPI_Dims_create(nodes, 3, sizes);
        CHECK_EQUAL(sizes[0] * sizes[1] * sizes[2], nodes);
        CHECK(sizes[0] >= sizes[1] && sizes[1] >= sizes[2]);
        CHECK_EQUAL(sizes[0] - sizes[2], best);
    }
    int partly_given[4] = {0, 3, 0, 1};
    MPI_Dims_create(72, 4, partly_given);
    check_array(partly_given, (int[]){6, 3, 4, 1}, 4);
    int tied[5] = {0};
    MPI_Dims_create(98784, 5, tied);
    check_array(tied, (int[]){14, 14, 9, 8, 7}, 5);
    int many[40] = {0};
    MPI_Dims_create(2095133040, 40, many);
    check_array(many, (int[]){19, 17, 13, 11, 7, 5, 3, 3, 3, 3, 2, 2, 2, 2, 1}, 15);
    CHECK_CLASS(MPI_Dims_create(7, 2, (int[]){2, 0}), MPI_ERR_DIMS);
    CHECK_CLASS(MPI_Dims_create(8, 2, (int[]){2, 2}), MPI_ERR_DIMS);
    CHECK_CLASS(MPI_Dims_create(8, 2, (int[]){-1, 0}), MPI_ERR_DIMS);
}

static void slices_keep_their_dimensions(MPI_Comm grid)
{
    MPI_Comm column, point;
    int sizes[2], periodic[2], coordinates[2], sum, count;
    MPI_Cart_sub(grid, (int[]){1, 1, 0}, &column);
    MPI_Cart_get(column, 2, sizes, periodic, coordinates);
    check_array(sizes, (int[]){2, 1}, 2);
    check_array(periodic, (int[]){0, 1}, 2);
    check_array(coordinates, (int[]){rank / 3, 0}, 2);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, column);
    CHECK_EQUAL(sum, 2 * (rank % 3) + 3);
    MPI_Cart_sub(column, (int[]){0, 0}, &point);
    MPI_Cartdim_get(point, &count);
    CHECK_EQUAL(count, 0);
    MPI_Comm_size(point, &count);
    CHECK_EQUAL(count, 1);
    MPI_Comm_free(&point);
    MPI_Comm_free(&column);
}

static void a_grid_wraps_only_where_periodic(void)
{
    MPI_Comm original, grid = MPI_COMM_SELF;
    CHECK_CLASS(MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){65536, 65536}, (int[]){0, 0}, 0, &grid),
                MPI_ERR_ARG);
    CHECK(grid == MPI_COMM_NULL);
    MPI_Cart_create(MPI_COMM_WORLD, 3, (int[]){2, 1, 3}, (int[]){0, 1, 1}, 1, &original);
    CHECK_EQUAL(original == MPI_COMM_NULL, rank == 6);
    if (rank == 6)
        return;
    MPI_Comm_dup(original, &grid);
    MPI_Comm_free(&original);
    int row = rank / 3;
    int column = rank % 3;
    int coordinates[3], source, destination;
    MPI_Cart_coords(grid, rank, 3, coordinates);
    check_array(coordinates, (int[]){row, 0, column}, 3);
    MPI_Cart_rank(grid, (int[]){row, 5, column - 6}, &source);
    CHECK_EQUAL(source, rank);
    MPI_Cart_shift(grid, 0, 1, &source, &destination);
    CHECK_EQUAL(source, row == 0 ? MPI_PROC_NULL : column);
    CHECK_EQUAL(destination, row == 1 ? MPI_PROC_NULL : column + 3);
    MPI_Cart_shift(grid, 2, 2147483647, &source, &destination);
    CHECK_EQUAL(source, 3 * row + (column + 2) % 3);
    CHECK_EQUAL(destination, 3 * row + (column + 1) % 3);

    int heard[6] = {-1, -1, -1, -1, -1, -1};
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, heard, 1, MPI_INT, grid);
    check_array(heard, (int[]){row ? column : -1, row ? -1 : column + 3, rank, rank, source, destination}, 6);
    CHECK_CLASS(MPI_Cart_rank(grid, (int[]){2, 0, 0}, &source), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cart_shift(grid, 3, 1, &source, &destination), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cart_coords(grid, 6, 3, coordinates), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Graphdims_get(grid, &source, &destination), MPI_ERR_TOPOLOGY);
    slices_keep_their_dimensions(grid);
    MPI_Comm_free(&grid);
}

static void a_graph_keeps_its_edges_in_order(void)
{
    int ends[] = {3, 3, 5, 6};
    int edges[] = {2, 3, 2, 0, 0, 0};
    MPI_Comm graph;
    CHECK_CLASS(MPI_Graph_create(MPI_COMM_WORLD, 3, ends, edges, 0, &graph), MPI_ERR_ARG);
    MPI_Graph_create(MPI_COMM_WORLD, 4, ends, edges, 0, &graph);
    CHECK_EQUAL(graph == MPI_COMM_NULL, rank >= 4);
    if (rank >= 4)
        return;
    int count, found[6], found_ends[4];
    MPI_Graph_get(graph, 4, 6, found_ends, found);
    check_array(found_ends, ends, 4);
    check_array(found, edges, 6);
    MPI_Graph_neighbors_count(graph, rank, &count);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, found, 1, MPI_INT, graph);
    check_array(found, edges + ends[rank] - count, count);
    MPI_Graph_neighbors(graph, 0, 2, found);
    check_array(found, edges, 2);
    MPI_Comm_free(&graph);
}

/* Each rank has an edge to the next, of weight 10 + its rank, and one to itself. */
static void check_ring(MPI_Comm ring, int is_weighted)
{
    int in, out, weighted, kind;
    MPI_Topo_test(ring, &kind);
    CHECK_EQUAL(kind, MPI_DIST_GRAPH);
    MPI_Dist_graph_neighbors_count(ring, &in, &out, &weighted);
    CHECK(in == 2 && out == 2 && weighted == is_weighted);
    int sources[2], destinations[2], heard[2], in_weights[2] = {0}, out_weights[2] = {0};
    MPI_Dist_graph_neighbors(ring, 2, sources, in_weights, 2, destinations, out_weights);
    int previous = (rank + size - 1) % size;
    CHECK_EQUAL(sources[0] + sources[1], rank + previous);
    CHECK_EQUAL(destinations[0] + destinations[1], rank + (rank + 1) % size);
    CHECK_EQUAL(in_weights[sources[0] == rank], is_weighted ? 10 + previous : 0);
    CHECK_EQUAL(out_weights[destinations[0] == rank], is_weighted ? 10 + rank : 0);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, heard, 1, MPI_INT, ring);
    check_array(heard, sources, 2);
    MPI_Comm_free(&ring);
}

static void any_rank_may_describe_any_edge(void)
{
    MPI_Comm ring;
    int other = (rank + 3) % size;
    int *volatile unweighted = MPI_UNWEIGHTED; /* hides from the compiler that this is no array */
    MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &other, (int[]){2}, (int[]){(other + 1) % size, other},
                          (int[]){10 + other, 0}, MPI_INFO_NULL, 0, &ring);
    check_ring(ring, 1);
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 2, (int[]){(rank + size - 1) % size, rank}, unweighted, 2,
                                   (int[]){rank, (rank + 1) % size}, unweighted, MPI_INFO_NULL, 0, &ring);
    check_ring(ring, 0);
    CHECK_CLASS(MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &rank, (int[]){1}, &size, unweighted, MPI_INFO_NULL,
                                      0, &ring),
                MPI_ERR_RANK);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (rank == 0)
        dimensions_are_as_even_as_possible();
    a_grid_wraps_only_where_periodic();
    a_graph_keeps_its_edges_in_order();
    any_rank_may_describe_any_edge();
    return MPI_Finalize();
}
