/* A broadcast down a tree of any width. The one function serves MPI_Bcast, MPI_Ibcast and MPI_Bcast_init;
 * the other operations fall to the components of lower priority. */
#include "core/coll/plan.h"
#include "framework/coll/coll.h"
#include "mca/component.h"

static int width;
static const mca_parameter_spec parameters[] = {
    MCA_INT("width", &width, "3", 1, 1024, "How many ranks each rank passes the data on to"),
    {0},
};

static bool attach(mca_coll_team *team, void **module)
{
    (void)module;
    return team->remote_size == 0;
}

/* Counting from the root, position p hears from (p - 1) / width, and tells the next `width` from p * width.
 */
static bool bcast(mca_coll_plan *plan, const mca_coll_call *call, void *module)
{
    (void)module;
    int size = call->team->size;
    int64_t position = (call->team->rank - call->root + size) % size;
    mca_coll_data data = mca_coll_block(&call->recv, 0);
    plan->algorithm = "wide_tree";

    if (position > 0) {
        mca_coll_recv(plan, data, (int)(((position - 1) / width + call->root) % size));
        mca_coll_end_round(plan);
    }
    for (int64_t child = position * width + 1; child <= (position + 1) * width && child < size; child++)
        mca_coll_send(plan, data, (int)((child + call->root) % size));
    return true;
}

static const mca_coll_component component = {
    .size = sizeof component,
    .attach = attach,
    .run = {[MCA_COLL_BCAST] = bcast},
};

MCA_COMPONENT(coll, example, .priority = 90, .parameters = parameters, .table = &component,
              .summary = "broadcasts down a tree of any width");
