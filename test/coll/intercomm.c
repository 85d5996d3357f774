/* Collectives between two groups of different sizes, in every form. */
// run: -n 2
// run: -n 5 --mca coll_inter_segment_size 100
// run: -n 3 --mca coll_check_enable 1
#include "forms.h"

enum { COUNT = 60, MOST = 8 };

static MPI_Comm inter;
static int side;
static int rank;
static int size;
static int remote;
static int send[MOST * MOST * COUNT];
static int recv[MOST * MOST * COUNT];

static int value(int of_side, int of_rank, int index)
{
    return of_side * 1000000 + of_rank * 10000 + index;
}

static int remote_sum(int index)
{
    int sum = 0;
    for (int other = 0; other < remote; other++) {
        sum += value(!side, other, index);
    }
    return sum;
}

/* Checks and clears a part of the result, which came from that place of a remote rank's input. */
static void expect(int place, int count, int from, int their_place)
{
    for (int i = 0; i < count; i++) {
        CHECK_EQUAL(recv[place + i],
                    from < 0 ? remote_sum(their_place + i) : value(!side, from, their_place + i));
        recv[place + i] = 0;
    }
}

static void expect_nothing_else(void)
{
    for (size_t i = 0; i < sizeof recv / sizeof *recv; i++) {
        CHECK_EQUAL(recv[i], 0);
    }
}

static int counts[MOST];
static int places[MOST];

static void test_rooted(int form, int root_side)
{
    int root_rank = (side == root_side ? size : remote) - 1;
    int root = side != root_side ? root_rank : rank == root_rank ? MPI_ROOT : MPI_PROC_NULL;
    bool is_root = root == MPI_ROOT;
    int mine = root >= 0;
    RUN(form, Bcast, bcast, is_root ? send : recv, COUNT, MPI_INT, root, inter);
    expect(0, mine * COUNT, root, 0);
    RUN(form, Scatter, scatter, send, COUNT, MPI_INT, recv, COUNT, MPI_INT, root, inter);
    expect(0, mine * COUNT, root, rank * COUNT);
    RUN(form, Scatterv, scatterv, send, counts, places, MPI_INT, recv, rank, MPI_INT, root, inter);
    expect(0, mine * rank, root, places[rank]);
    RUN(form, Reduce, reduce, send, recv, COUNT, MPI_INT, MPI_SUM, root, inter);
    expect(0, is_root * COUNT, -1, 0);
    RUN(form, Gather, gather, send, COUNT, MPI_INT, recv, COUNT, MPI_INT, root, inter);
    for (int other = 0; is_root && other < remote; other++) {
        expect(other * COUNT, COUNT, other, 0);
    }
    RUN(form, Gatherv, gatherv, send, rank, MPI_INT, recv, counts, places, MPI_INT, root, inter);
    for (int other = 0; is_root && other < remote; other++) {
        expect(places[other], other, other, 0);
    }
    expect_nothing_else();
}

static void test_exchanges(int form)
{
    /* The two groups send different amounts. */
    RUN(form, Allgather, allgather, send, COUNT + side, MPI_INT, recv, COUNT + !side, MPI_INT, inter);
    for (int other = 0; other < remote; other++) {
        expect(other * (COUNT + !side), COUNT + !side, other, 0);
    }
    RUN(form, Allgatherv, allgatherv, send, rank, MPI_INT, recv, counts, places, MPI_INT, inter);
    for (int other = 0; other < remote; other++) {
        expect(places[other], other, other, 0);
    }
    RUN(form, Alltoall, alltoall, send, COUNT, MPI_INT, recv, COUNT, MPI_INT, inter);
    int own_counts[MOST];
    int offsets[MOST];
    MPI_Datatype types[MOST];
    for (int other = 0; other < remote; other++) {
        expect(other * COUNT, COUNT, other, rank * COUNT);
        own_counts[other] = rank;
        offsets[other] = places[other] * (int)sizeof(int);
        types[other] = MPI_INT;
    }
    for (int typed = 0; typed < 2; typed++) {
        if (typed) {
            RUN(form, Alltoallw, alltoallw, send, own_counts, offsets, types, recv, counts, offsets, types,
                inter);
        } else {
            RUN(form, Alltoallv, alltoallv, send, own_counts, places, MPI_INT, recv, counts, places, MPI_INT,
                inter);
        }
        for (int other = 0; other < remote; other++) {
            expect(places[other], other, other, places[rank]);
        }
    }
    expect_nothing_else();
}

static void test_reductions(int form)
{
    RUN(form, Barrier, barrier, inter);
    RUN(form, Allreduce, allreduce, send, recv, COUNT, MPI_INT, MPI_SUM, inter);
    expect(0, COUNT, -1, 0);
    RUN(form, Reduce_scatter_block, reduce_scatter_block, send, recv, remote * COUNT, MPI_INT, MPI_SUM,
        inter);
    expect(0, remote * COUNT, -1, rank * remote * COUNT);
    int shares[MOST];
    for (int i = 0; i < size; i++) {
        shares[i] = i < size - 1 ? 7 : COUNT - 7 * i;
    }
    RUN(form, Reduce_scatter, reduce_scatter, send, recv, shares, MPI_INT, MPI_SUM, inter);
    expect(0, shares[rank], -1, 7 * rank);
    expect_nothing_else();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm group;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    side = rank % 2;
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &group);
    MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, !side, 0, &inter);
    MPI_Comm_rank(inter, &rank);
    MPI_Comm_size(inter, &size);
    MPI_Comm_remote_size(inter, &remote);
    for (int i = 0; i < MOST * MOST * COUNT; i++) {
        send[i] = value(side, rank, i);
    }
    for (int i = 0; i < MOST; i++) {
        counts[i] = i;
        places[i] = (MOST - i) * MOST;
    }
    for (int form = 0; form < FORMS; form++) {
        test_rooted(form, 0);
        test_rooted(form, 1);
        test_exchanges(form);
        test_reductions(form);
    }
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Scan(send, recv, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Allreduce(MPI_IN_PLACE, recv, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Bcast(recv, 1, MPI_INT, remote, inter), MPI_ERR_ROOT);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&group);
    MPI_Finalize();
    return 0;
}
