#include "algorithms.h"

void tuned_bcast_tree(mca_coll_plan *plan, const mca_coll_call *call, const tuned_settings *settings)
{
    tree place = tuned_tree(plan, settings->shape, settings->radix, call->root);
    tuned_tree_bcast(plan, &place, mca_coll_block(&call->recv, 0), settings->segment);
}

static void scatter_then(mca_coll_plan *plan, const mca_coll_call *call, const tuned_settings *settings,
                         void (*allgather)(mca_coll_plan *, const parts *, int))
{
    tree place = tuned_tree(plan, settings->shape, settings->radix, call->root);
    parts all = tuned_parts_even(mca_coll_block(&call->recv, 0), plan->team->size, 1);
    tuned_parts_scatter(plan, &place, &all);
    allgather(plan, &all, call->root);
}

void tuned_bcast_scatter_bruck(mca_coll_plan *plan, const mca_coll_call *call, const tuned_settings *settings)
{
    scatter_then(plan, call, settings, tuned_parts_allgather_bruck);
}

void tuned_bcast_scatter_ring(mca_coll_plan *plan, const mca_coll_call *call, const tuned_settings *settings)
{
    scatter_then(plan, call, settings, tuned_parts_allgather_ring);
}
