/* Neighbourhood collectives, in every form. */
// run: -n 1
// run: -n 2
// run: -n 6 --mca coll_check_enable 1
#include "forms.h"

enum { MOST = 6, COUNT = 2, NOTHING = -1 };

typedef struct neighborhood {
    MPI_Comm comm;
    int degree;
    int sources[MOST];
    int their_blocks[MOST]; /* the source's block that must land in each of ours */
} neighborhood;

static int rank;
static int send[MOST][COUNT];
static int recv[MOST][COUNT];

static void expect(const neighborhood *around, bool gathers, bool backwards)
{
    for (int i = 0; i < MOST; i++) {
        int *block = recv[backwards ? MOST - 1 - i : i];
        for (int j = 0; j < COUNT; j++) {
            bool comes = i < around->degree && around->sources[i] != MPI_PROC_NULL;
            CHECK_EQUAL(block[j],
                        comes ? around->sources[i] * 100 + (gathers ? 0 : around->their_blocks[i]) * 10 + j
                              : NOTHING);
            block[j] = NOTHING;
        }
    }
}

static void test_all(neighborhood *around)
{
    int counts[MOST];
    int forwards[MOST];
    int backwards[MOST];
    MPI_Aint offsets[MOST];
    MPI_Datatype types[MOST];
    for (int i = 0; i < MOST; i++) {
        counts[i] = COUNT;
        forwards[i] = i * COUNT;
        backwards[i] = (MOST - 1 - i) * COUNT;
        offsets[i] = (MPI_Aint)sizeof send[0] * i;
        types[i] = MPI_INT;
    }
    MPI_Comm comm = around->comm;
    for (int form = 0; form < FORMS; form++) {
        RUN(form, Neighbor_allgather, neighbor_allgather, send, COUNT, MPI_INT, recv, COUNT, MPI_INT, comm);
        expect(around, true, false);
        RUN(form, Neighbor_allgatherv, neighbor_allgatherv, send, COUNT, MPI_INT, recv, counts, backwards,
            MPI_INT, comm);
        expect(around, true, true);
        RUN(form, Neighbor_alltoall, neighbor_alltoall, send, COUNT, MPI_INT, recv, COUNT, MPI_INT, comm);
        expect(around, false, false);
        RUN(form, Neighbor_alltoallv, neighbor_alltoallv, send, counts, forwards, MPI_INT, recv, counts,
            backwards, MPI_INT, comm);
        expect(around, false, true);
        RUN(form, Neighbor_alltoallw, neighbor_alltoallw, send, counts, offsets, types, recv, counts, offsets,
            types, comm);
        expect(around, false, false);
    }
    MPI_Comm_free(&around->comm);
}

/* With periods, a dimension of size 1 or 2 has the same rank on both sides. */
static void test_block_s_lands_in_block_s_xor_1(int size, int periodic)
{
    int sizes[3] = {0, 0, 1};
    MPI_Dims_create(size, 3, sizes);
    neighborhood around = {.degree = 6, .their_blocks = {1, 0, 3, 2, 5, 4}};
    MPI_Cart_create(MPI_COMM_WORLD, 3, sizes, (int[]){periodic, periodic, periodic}, 0, &around.comm);
    for (int block = 0; block < 6; block += 2) {
        MPI_Cart_shift(around.comm, block / 2, 1, &around.sources[block], &around.sources[block + 1]);
    }
    test_all(&around);
}

static void test_repeated_edges_keep_their_order(int size)
{
    int before = (rank + size - 1) % size;
    int after = (rank + 1) % size;
    neighborhood around = {.degree = 3, .sources = {before, before, rank}, .their_blocks = {0, 1, 2}};
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 3, around.sources, MPI_UNWEIGHTED, 3,
                                   (int[]){after, after, rank}, MPI_UNWEIGHTED, MPI_INFO_NULL, 0,
                                   &around.comm);
    test_all(&around);
}

static void test_no_neighbors(void)
{
    neighborhood around = {0};
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 0, NULL, MPI_UNWEIGHTED, 0, NULL, MPI_UNWEIGHTED,
                                   MPI_INFO_NULL, 0, &around.comm);
    MPI_Neighbor_alltoall(NULL, 1, MPI_INT, NULL, 1, MPI_INT, around.comm);
    test_all(&around);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < MOST * COUNT; i++) {
        send[i / COUNT][i % COUNT] = rank * 100 + i / COUNT * 10 + i % COUNT;
        recv[i / COUNT][i % COUNT] = NOTHING;
    }
    test_block_s_lands_in_block_s_xor_1(size, 1);
    test_block_s_lands_in_block_s_xor_1(size, 0);
    test_repeated_edges_keep_their_order(size);
    test_no_neighbors();
    MPI_Finalize();
    return 0;
}
