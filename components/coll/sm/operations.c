/* The collectives, as rounds. Nearly all are flat: a rank needs to run only once for each of them, which is
 * what counts when ranks share CPUs, and costs one crossing between caches when they do not. */
#include "core/topology/topology.h"
#include "round.h"

enum {
    /* Up to this, every rank folds all operands rather than wait for a second round. */
    FOLD_EVERYWHERE_BYTES = 2 << 10,
    CHAIN_SEGMENT_BYTES = 256 << 10,
};

/* The rank so many places on, so that ranks do not all start with the same one. */
static int rank_after(const sm_lane *lane, int distance)
{
    int rank = lane->rank + distance;
    return rank < lane->size ? rank : rank - lane->size;
}

static int rank_before(const sm_lane *lane, int distance)
{
    return rank_after(lane, lane->size - distance);
}

static void barrier(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane)
{
    (void)call;
    sm_round *round = sm_round_begin(plan, lane, 1, lane->size - 1);
    sm_round_send(round, MCA_COLL_NO_DATA, SM_EVERYONE);
    for (int distance = 1; distance < lane->size; distance++)
        sm_round_receive(round, MCA_COLL_NO_DATA, rank_before(lane, distance), true);
    coll_sm_round_run(plan, round);
}

static void bcast(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane)
{
    sm_round *round = sm_round_begin(plan, lane, 1, 1);
    if (lane->rank == call->root)
        sm_round_send(round, mca_coll_block(&call->send, 0), SM_EVERYONE);
    else
        sm_round_receive(round, mca_coll_block(&call->recv, 0), call->root, true);
    coll_sm_round_run(plan, round);
}

/* Receives block r from each other rank r, and copies this rank's. */
static TENON_ALWAYS_INLINE void receive_blocks(sm_round *round, const mca_coll_call *call, mca_coll_data own,
                                               bool sent_to_everyone)
{
    const sm_lane *lane = round->lane;
    for (int distance = 1; distance < lane->size; distance++) {
        int from = rank_before(lane, distance);
        sm_round_receive(round, mca_coll_block(&call->recv, from), from, sent_to_everyone);
    }
    if (!call->in_place)
        sm_round_copy(round, mca_coll_block(&call->recv, lane->rank), own);
}

static TENON_ALWAYS_INLINE void send_blocks(sm_round *round, const mca_coll_call *call)
{
    for (int distance = 1; distance < round->lane->size; distance++) {
        int to = rank_after(round->lane, distance);
        sm_round_send(round, mca_coll_block(&call->send, to), to);
    }
}

static void gather(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane)
{
    sm_round *round = sm_round_begin(plan, lane, 1, lane->size - 1);
    if (lane->rank == call->root)
        receive_blocks(round, call, mca_coll_block(&call->send, 0), false);
    else
        sm_round_send(round, mca_coll_block(&call->send, 0), call->root);
    coll_sm_round_run(plan, round);
}

static void scatter(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane)
{
    sm_round *round = sm_round_begin(plan, lane, lane->size - 1, 1);
    if (lane->rank != call->root) {
        sm_round_receive(round, mca_coll_block(&call->recv, 0), call->root, false);
    } else {
        send_blocks(round, call);
        if (!call->in_place)
            sm_round_copy(round, mca_coll_block(&call->recv, 0), mca_coll_block(&call->send, lane->rank));
    }
    coll_sm_round_run(plan, round);
}

static void allgather(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane)
{
    sm_round *round = sm_round_begin(plan, lane, 1, lane->size - 1);
    mca_coll_data own = mca_coll_block(&call->send, 0);
    sm_round_send(round, own, SM_EVERYONE);
    receive_blocks(round, call, own, true);
    coll_sm_round_run(plan, round);
}

static void alltoall(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane)
{
    sm_round *round = sm_round_begin(plan, lane, lane->size - 1, lane->size - 1);
    round->in_place = call->in_place;
    send_blocks(round, call);
    receive_blocks(round, call, mca_coll_block(&call->send, lane->rank), false);
    coll_sm_round_run(plan, round);
}

static void neighbors(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane)
{
    const tenon_topology *topology = call->team->comm->topology;
    bool sends_one_block =
        call->operation == MCA_COLL_NEIGHBOR_ALLGATHER || call->operation == MCA_COLL_NEIGHBOR_ALLGATHERV;
    sm_round *round = sm_round_begin(plan, lane, topology->destination_count, topology->source_count);
    for (int index = 0; index < topology->destination_count; index++) {
        int to = topology->destinations[index];
        if (to != TENON_PROC_NULL)
            sm_round_send(round, mca_coll_block(&call->send, sends_one_block ? 0 : index), to);
    }
    for (int index = 0; index < topology->source_count; index++) {
        /* A rank that is both the lower and the upper neighbour sends what goes down first. */
        int block = topology->kind == TENON_CART ? index ^ 1 : index;
        int from = topology->sources[block];
        if (from != TENON_PROC_NULL)
            sm_round_receive(round, mca_coll_block(&call->recv, block), from, false);
    }
    coll_sm_round_run(plan, round);
}

/* Takes an operand from each other rank below `end`. */
static TENON_ALWAYS_INLINE void receive_operands(sm_round *round, mca_coll_data result, int end,
                                                 bool sent_to_everyone)
{
    for (int from = 0; from < end; from++) {
        if (from != round->lane->rank)
            sm_round_receive(round, result, from, sent_to_everyone);
    }
}

static TENON_ALWAYS_INLINE sm_round *begin_reduction(mca_coll_plan *plan, const mca_coll_call *call,
                                                     sm_lane *lane, int sends, mca_coll_data own,
                                                     int own_place)
{
    sm_round *round = sm_round_begin(plan, lane, sends, lane->size - 1);
    round->in_place = call->in_place;
    /* An empty block has no type of its own. */
    own.type = call->send.type;
    sm_round_fold(round, call->op, own, own_place);
    return round;
}

static void reduce(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane)
{
    mca_coll_data own = mca_coll_block(&call->send, 0);
    sm_round *round = begin_reduction(plan, call, lane, 1, own, lane->rank);
    if (lane->rank == call->root)
        receive_operands(round, mca_coll_block(&call->recv, 0), lane->size, false);
    else
        sm_round_send(round, own, call->root);
    coll_sm_round_run(plan, round);
}

static void reduce_scatter(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane)
{
    mca_coll_data own = mca_coll_block(&call->send, lane->rank);
    sm_round *round = begin_reduction(plan, call, lane, lane->size - 1, own, lane->rank);
    send_blocks(round, call);
    receive_operands(round, mca_coll_block(&call->recv, 0), lane->size, false);
    coll_sm_round_run(plan, round);
}

/* One rank's part of a vector that is dealt out evenly, in whole numbers. */
static TENON_ALWAYS_INLINE mca_coll_data share_of(mca_coll_data whole, int64_t share_bytes, int rank)
{
    int64_t start = tenon_min(rank * share_bytes, whole.bytes);
    return mca_coll_slice(whole, start, tenon_min(share_bytes, whole.bytes - start));
}

/* Each rank folds one share and then shows it to everyone. */
static TENON_NOINLINE void allreduce_in_shares(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane)
{
    plan->algorithm = "shares";
    mca_coll_data own = mca_coll_block(&call->send, 0);
    mca_coll_data result = mca_coll_block(&call->recv, 0);
    int64_t share_bytes =
        tenon_round_up((own.bytes + lane->size - 1) / lane->size, tenon_type_element(own.type)->size);
    mca_coll_data own_result = share_of(result, share_bytes, lane->rank);

    sm_round *round =
        begin_reduction(plan, call, lane, lane->size - 1, share_of(own, share_bytes, lane->rank), lane->rank);
    for (int distance = 1; distance < lane->size; distance++) {
        int to = rank_after(lane, distance);
        sm_round_send(round, share_of(own, share_bytes, to), to);
    }
    receive_operands(round, own_result, lane->size, false);
    coll_sm_round_run(plan, round);

    round = sm_round_begin(plan, lane, 1, lane->size - 1);
    sm_round_send(round, own_result, SM_EVERYONE);
    for (int distance = 1; distance < lane->size; distance++) {
        int from = rank_before(lane, distance);
        sm_round_receive(round, share_of(result, share_bytes, from), from, true);
    }
    coll_sm_round_run(plan, round);
}

static bool folds_everywhere(const mca_coll_call *call, const sm_lane *lane)
{
    return lane->size == 2 || call->bytes <= FOLD_EVERYWHERE_BYTES;
}

static void allreduce(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane)
{
    if (!folds_everywhere(call, lane)) {
        allreduce_in_shares(plan, call, lane);
        return;
    }
    mca_coll_data own = mca_coll_block(&call->send, 0);
    sm_round *round = begin_reduction(plan, call, lane, 1, own, lane->rank);
    sm_round_send(round, own, SM_EVERYONE);
    receive_operands(round, mca_coll_block(&call->recv, 0), lane->size, true);
    coll_sm_round_run(plan, round);
}

/* Passes one segment's running total from the rank below to the rank above. */
static void scan_segment(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane, int64_t offset,
                         int64_t bytes)
{
    bool is_inclusive = call->operation == MCA_COLL_SCAN;
    bool is_last = lane->rank == lane->size - 1;
    mca_coll_data own = mca_coll_slice(mca_coll_block(&call->send, 0), offset, bytes);
    mca_coll_data total = own;
    int mark = mca_coll_scratch_mark(plan);
    if (lane->rank > 0) {
        mca_coll_data result = mca_coll_slice(mca_coll_block(&call->recv, 0), offset, bytes);
        total = result;
        if (!is_inclusive && !is_last) {
            total = mca_coll_scratch_like(plan, own);
            mca_coll_copy(plan, total, own);
        }
        sm_round *round = begin_reduction(plan, call, lane, 0, own, is_inclusive ? 1 : -1);
        sm_round_receive(round, result, lane->rank - 1, false);
        coll_sm_round_run(plan, round);
        if (!is_inclusive && !is_last)
            mca_coll_reduce(plan, call->op, total, result, total);
    } else if (is_inclusive) {
        mca_coll_copy(plan, mca_coll_slice(mca_coll_block(&call->recv, 0), offset, bytes), own);
    }
    if (!is_last) {
        sm_round *round = begin_reduction(plan, call, lane, 1, total, -1);
        sm_round_send(round, total, lane->rank + 1);
        coll_sm_round_run(plan, round);
    }
    mca_coll_scratch_rewind(plan, mark);
}

static TENON_NOINLINE void scan_along_chain(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane)
{
    plan->algorithm = "chain";
    int64_t segment = tenon_round_up(CHAIN_SEGMENT_BYTES, call->send.type->size);
    for (int64_t offset = 0; offset < call->bytes; offset += segment)
        scan_segment(plan, call, lane, offset, tenon_min(segment, call->bytes - offset));
}

static void scan(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane)
{
    if (!folds_everywhere(call, lane)) {
        scan_along_chain(plan, call, lane);
        return;
    }
    bool is_inclusive = call->operation == MCA_COLL_SCAN;
    mca_coll_data own = mca_coll_block(&call->send, 0);
    sm_round *round = begin_reduction(plan, call, lane, lane->size - 1, own, is_inclusive ? lane->rank : -1);
    for (int to = lane->rank + 1; to < lane->size; to++)
        sm_round_send(round, own, to);
    if (lane->rank > 0)
        receive_operands(round, mca_coll_block(&call->recv, 0), lane->rank, false);
    else if (is_inclusive)
        sm_round_copy(round, mca_coll_block(&call->recv, 0), own);
    coll_sm_round_run(plan, round);
}

sm_operation *const coll_sm_operations[MCA_COLL_OPERATIONS] = {
    [MCA_COLL_ALLGATHER] = allgather,
    [MCA_COLL_ALLGATHERV] = allgather,
    [MCA_COLL_ALLREDUCE] = allreduce,
    [MCA_COLL_ALLTOALL] = alltoall,
    [MCA_COLL_ALLTOALLV] = alltoall,
    [MCA_COLL_ALLTOALLW] = alltoall,
    [MCA_COLL_BARRIER] = barrier,
    [MCA_COLL_BCAST] = bcast,
    [MCA_COLL_EXSCAN] = scan,
    [MCA_COLL_GATHER] = gather,
    [MCA_COLL_GATHERV] = gather,
    [MCA_COLL_REDUCE] = reduce,
    [MCA_COLL_REDUCE_SCATTER] = reduce_scatter,
    [MCA_COLL_REDUCE_SCATTER_BLOCK] = reduce_scatter,
    [MCA_COLL_SCAN] = scan,
    [MCA_COLL_SCATTER] = scatter,
    [MCA_COLL_SCATTERV] = scatter,
    [MCA_COLL_NEIGHBOR_ALLGATHER] = neighbors,
    [MCA_COLL_NEIGHBOR_ALLGATHERV] = neighbors,
    [MCA_COLL_NEIGHBOR_ALLTOALL] = neighbors,
    [MCA_COLL_NEIGHBOR_ALLTOALLV] = neighbors,
    [MCA_COLL_NEIGHBOR_ALLTOALLW] = neighbors,
};
