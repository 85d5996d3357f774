#include "framework/coll/framework.h"

MCA_FRAMEWORK(coll, .summary = "Collective operations, chosen for each communicator and call",
              .has_layers = true,
              .layout = {sizeof(mca_coll_component), NULL,
                         MCA_REQUIRED(MCA_SLOT(mca_coll_component, attach))});

const char *mca_coll_operation_name(mca_coll_operation operation)
{
    static const char *const names[MCA_COLL_OPERATIONS] = {
        [MCA_COLL_ALLGATHER] = "allgather",
        [MCA_COLL_ALLGATHERV] = "allgatherv",
        [MCA_COLL_ALLREDUCE] = "allreduce",
        [MCA_COLL_ALLTOALL] = "alltoall",
        [MCA_COLL_ALLTOALLV] = "alltoallv",
        [MCA_COLL_ALLTOALLW] = "alltoallw",
        [MCA_COLL_BARRIER] = "barrier",
        [MCA_COLL_BCAST] = "bcast",
        [MCA_COLL_EXSCAN] = "exscan",
        [MCA_COLL_GATHER] = "gather",
        [MCA_COLL_GATHERV] = "gatherv",
        [MCA_COLL_REDUCE] = "reduce",
        [MCA_COLL_REDUCE_SCATTER] = "reduce_scatter",
        [MCA_COLL_REDUCE_SCATTER_BLOCK] = "reduce_scatter_block",
        [MCA_COLL_SCAN] = "scan",
        [MCA_COLL_SCATTER] = "scatter",
        [MCA_COLL_SCATTERV] = "scatterv",
        [MCA_COLL_NEIGHBOR_ALLGATHER] = "neighbor_allgather",
        [MCA_COLL_NEIGHBOR_ALLGATHERV] = "neighbor_allgatherv",
        [MCA_COLL_NEIGHBOR_ALLTOALL] = "neighbor_alltoall",
        [MCA_COLL_NEIGHBOR_ALLTOALLV] = "neighbor_alltoallv",
        [MCA_COLL_NEIGHBOR_ALLTOALLW] = "neighbor_alltoallw",
    };
    return names[operation];
}
