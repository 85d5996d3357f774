/* coll/sm: collectives among the ranks of one host, through shared memory and past the pml. This file decides
 * which calls it takes, and when a communicator has earned its lane. */
#include "mca/component.h"
#include "base/memory.h"
#include "core/coll/team.h"
#include "round.h"

enum {
    CALLS_BEFORE_LANE = 8,
    BYTES_WORTH_A_LANE = 64 << 10,
    /* With a CPU for each rank, a root that folds more than this is slower than a tree. */
    MOST_OPERANDS_AT_ROOT = 4,
    LARGEST_FOLD_AT_ROOT = 64 << 10,
    /* A persistent request's ring has room for this many of its runs. */
    RUNS_IN_RING = 64,
};

enum { USUAL_SINGLE_COPY_FROM = 256 << 10 };

sm_settings coll_sm_settings;

static const mca_parameter_spec parameters[] = {
    MCA_SIZE("ring_size", &coll_sm_settings.ring_bytes, "1M", 128 << 10, 1 << 28,
             "Shared memory through which a rank sends on one communicator, rounded down to a power of two"),
    MCA_SIZE("memory_limit", &coll_sm_settings.memory_limit, "64M", 0, INT64_MAX,
             "Most shared memory that a rank reserves; further communicators use the next component"),
    MCA_SIZE(
        "single_copy_from", &coll_sm_settings.single_copy_from, "0", 0, INT64_MAX,
        "Smallest block that the kernel copies straight from one process to another; 0 suits the processor"),
    MCA_SIZE("streaming_from", &coll_sm_settings.streaming_from, "4M", 0, INT64_MAX,
             "Smallest result that is stored past the caches"),
    {0},
};

typedef struct module {
    sm_lane *lane;
    int64_t calls;
    bool has_tried;
} module;

/* On AMD's processors two copies through shared memory beat one by the kernel at every size. */
static void open_component(void)
{
    bool kernel_is_slow = false;
#ifdef __x86_64__
    kernel_is_slow = __builtin_cpu_is("amd");
#endif
    if (coll_sm_settings.single_copy_from == 0)
        coll_sm_settings.single_copy_from = kernel_is_slow ? INT64_MAX : USUAL_SINGLE_COPY_FROM;
}

static bool attach(mca_coll_team *team, void **result)
{
    if (team->remote_size > 0 || team->is_transient || team->size < 2 || team->size > SM_MOST_RANKS ||
        !mca_coll_team_is_on_one_host(team))
        return false;
    *result = tenon_alloc_zeroed(1, sizeof(module));
    return true;
}

static void detach(mca_coll_team *team, void *context)
{
    (void)team;
    module *self = context;
    if (self->lane)
        coll_sm_lane_destroy(self->lane);
    tenon_free(self);
}

/* Such a result must not change its rounding when the lane arrives, so the lane is made for the first. */
static bool depends_on_order(const mca_coll_call *call)
{
    return call->op && call->team->size > 2 &&
           (call->op->object.handle == TENON_SUM || call->op->object.handle == TENON_PROD);
}

/* Making a lane waits for the other ranks, so a nonblocking call cannot. */
static sm_lane *find_lane(mca_coll_plan *plan, const mca_coll_call *call, module *self)
{
    if (plan->mode == MCA_COLL_PERSISTENT) {
        int64_t ring_bytes = coll_sm_settings.ring_bytes;
        if (call->bytes > 0 && call->bytes < ring_bytes)
            ring_bytes = tenon_min(ring_bytes, RUNS_IN_RING * call->bytes * call->team->size);
        sm_lane *lane = coll_sm_lane_create(plan, call->team, ring_bytes);
        if (lane)
            mca_coll_at_release(plan, coll_sm_lane_destroy, lane);
        return lane;
    }
    if (tenon_likely(self->has_tried))
        return self->lane;
    bool is_due = plan->choice || ++self->calls > CALLS_BEFORE_LANE || call->bytes >= BYTES_WORTH_A_LANE ||
                  depends_on_order(call);
    if (is_due && plan->mode == MCA_COLL_BLOCKING) {
        self->has_tried = true;
        self->lane = coll_sm_lane_create(plan, call->team, coll_sm_settings.ring_bytes);
    }
    return self->lane;
}

static bool suits(const mca_coll_call *call, const sm_lane *lane)
{
    if (call->operation >= MCA_COLL_NEIGHBOR_ALLGATHER)
        return lane->serves_neighbors;
    return call->operation != MCA_COLL_REDUCE || lane->size <= MOST_OPERANDS_AT_ROOT || lane->is_crowded ||
           call->bytes <= LARGEST_FOLD_AT_ROOT;
}

static bool run(mca_coll_plan *plan, const mca_coll_call *call, void *context)
{
    /* A user's function releases the library's lock and wants whole elements, however large. */
    if (call->op && !call->op->predefined)
        return false;
    sm_lane *lane = find_lane(plan, call, context);
    if (!lane || !suits(call, lane))
        return false;
    plan->algorithm = "flat";
    coll_sm_operations[call->operation](plan, call, lane);
    return true;
}

static const mca_coll_component table = {
    .size = sizeof table,
    .open = open_component,
    .attach = attach,
    .detach = detach,
    .run = {[0 ... MCA_COLL_OPERATIONS - 1] = run},
};

MCA_COMPONENT(coll, sm, .priority = 50, .summary = "Collectives through shared memory, within one host",
              .parameters = parameters, .table = &table);
