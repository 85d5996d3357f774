/* Shows that a communicator joins the right processes, and that its messages are its own. */
#pragma once

#include "check.h"

static inline int rank_in(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static inline int size_of(MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

/* The world rank of a rank that messages on `comm` address. Gives the number of those too. */
static inline int world_rank_of(MPI_Comm comm, int rank, int *peer_count)
{
    int is_inter, translated;
    MPI_Group peers, world;
    MPI_Comm_test_inter(comm, &is_inter);
    (is_inter ? MPI_Comm_remote_group : MPI_Comm_group)(comm, &peers);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_translate_ranks(peers, 1, &rank, world, &translated);
    MPI_Group_size(peers, peer_count);
    MPI_Group_free(&peers);
    MPI_Group_free(&world);
    return translated;
}

/* Sends on all the communicators before receiving on any, and receives in the opposite order. */
static inline void check_traffic(const MPI_Comm *comms, int count)
{
    int peer_count = 0;
    for (int i = 0; i < count; i++) {
        world_rank_of(comms[i], 0, &peer_count);
        for (int peer = 0; peer < peer_count; peer++)
            MPI_Send((int[]){i, rank_in(MPI_COMM_WORLD)}, 2, MPI_INT, peer, 0, comms[i]);
    }
    for (int i = count - 1; i >= 0; i--) {
        world_rank_of(comms[i], 0, &peer_count);
        for (int peer = 0; peer < peer_count; peer++) {
            int received[2];
            MPI_Recv(received, 2, MPI_INT, peer, MPI_ANY_TAG, comms[i], MPI_STATUS_IGNORE);
            CHECK_EQUAL(received[0], i);
            CHECK_EQUAL(received[1], world_rank_of(comms[i], peer, &peer_count));
        }
        int total = 0;
        MPI_Allreduce((int[]){1}, &total, 1, MPI_INT, MPI_SUM, comms[i]);
        CHECK_EQUAL(total, peer_count);
    }
}

static inline void check_traffic_and_free(MPI_Comm *comms, int count)
{
    check_traffic(comms, count);
    for (int i = 0; i < count; i++) {
        MPI_Comm_free(&comms[i]);
        CHECK(comms[i] == MPI_COMM_NULL);
    }
}

/* Makes the ranks' next context ids differ. */
static inline void use_up_ids_unevenly(void)
{
    MPI_Group self;
    MPI_Comm_group(MPI_COMM_SELF, &self);
    for (int i = 0; i < rank_in(MPI_COMM_WORLD); i++) {
        MPI_Comm comm;
        MPI_Comm_create_group(MPI_COMM_SELF, self, 0, &comm);
        MPI_Comm_free(&comm);
    }
    MPI_Group_free(&self);
}

/* Long chains and long runs of duplicates both use up the ids that were agreed in advance. */
static inline void check_duplicates(MPI_Comm parent)
{
    enum { COUNT = 100, CHAIN = 12 };
    MPI_Comm comms[COUNT];
    MPI_Request requests[COUNT];
    for (int i = 0; i < CHAIN; i++) {
        use_up_ids_unevenly();
        MPI_Comm_dup(i == 0 ? parent : comms[i - 1], &comms[i]);
    }
    for (int i = CHAIN; i < COUNT; i++) {
        requests[i] = MPI_REQUEST_NULL;
        use_up_ids_unevenly();
        if (i < COUNT / 2 || i % 20 != 0)
            MPI_Comm_idup(comms[1], &comms[i], &requests[i]);
        else
            MPI_Comm_dup(comms[1], &comms[i]);
    }
    MPI_Waitall(COUNT - CHAIN, requests + CHAIN, MPI_STATUSES_IGNORE);
    int result;
    MPI_Comm_compare(parent, comms[COUNT - 1], &result);
    CHECK_EQUAL(result, MPI_CONGRUENT);
    check_traffic_and_free(comms, COUNT);
}
