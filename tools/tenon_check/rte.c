/* The contracts of framework/rte/rte.h, checked through the runtime that rests on them. */
#include "core/runtime/peer.h"
#include "core/runtime/runtime.h"
#include "tools/tenon_check/contract.h"

#include <unistd.h>

enum { RANKS = 3 };

static void check_facts(int ranks)
{
    REQUIRE(tenon_job.size == ranks, "a job of %d ranks has the size %d", ranks, tenon_job.size);
    REQUIRE(tenon_job.rank >= 0 && tenon_job.rank < ranks, "the rank is %d", tenon_job.rank);
    int before = 0;
    int neighbours = 0;
    for (int other = 0; other < ranks; other++) {
        int host = mca_rte.host_of(other);
        REQUIRE(host >= 0 && host < tenon_job.host_count, "rank %d is on host %d of %d", other, host,
                tenon_job.host_count);
        neighbours += host == mca_rte.host_of(rank);
        before += host == mca_rte.host_of(rank) && other < rank;
    }
    REQUIRE(tenon_job.local_size == neighbours && tenon_job.local_rank == before,
            "local rank %d of %d disagrees with host_of", tenon_job.local_rank, tenon_job.local_size);
}

static bool check_alone(void)
{
    check_facts(1);
    return plugin_is_chosen();
}

static bool check_job(void)
{
    check_facts(RANKS);
    for (int other = 0; other < RANKS; other++) {
        tenon_name name = tenon_peer_name(other);
        REQUIRE(name.rank == other && name.job == tenon_peer_name(rank).job && *tenon_peer_host_name(other),
                "the card of rank %d is another's", other);
    }
    return plugin_is_chosen();
}

/* Rank 0 sends only after the fence, and rank 1 needs rank 2's help to reach it. */
static bool check_fence(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 1) {
        usleep(100000);
        MPI_Ssend(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD);
        int is_early;
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &is_early, MPI_STATUS_IGNORE);
        REQUIRE(!is_early, "a rank left the fence before all had entered it");
    }
    if (rank > 0)
        MPI_Irecv(NULL, 0, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, &request);
    mca_rte.fence();
    if (rank == 0)
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return plugin_is_chosen();
}

static const contract contracts[] = {
    {"alone", 0, check_alone, "a process with no launcher is a job of one rank"},
    {"job", RANKS, check_job, "the ranks agree on the job and its hosts, and get each other's cards"},
    {"fence", RANKS, check_fence, "a fence waits for every rank, and messages keep moving meanwhile"},
    {0},
};

const suite rte_suite = {"rte", false, contracts};
