/* The contracts of framework/coll/coll.h, checked through MPI calls: each operation in three modes, in place
 * and not, at several sizes, on communicators of several sizes, with a datatype that has gaps. */
#include "framework/coll/coll.h"
#include "tools/tenon_check/contract.h"

enum { RANKS = 5, UNTOUCHED = -1 };

/* The case that is being checked. */
static struct {
    MPI_Comm comm;
    int rank;
    int size;
    int root;
    int count;
    mca_coll_mode mode;
    bool in_place;
    MPI_Datatype type;
    int stride; /* in ints, from one element to the next */
    int *send;
    int *recv;
    int counts[RANKS];
    int places[RANKS];
} c;

static MPI_Request request;
static MPI_Op ordered_op;

#define COLLECTIVE(name, nonblocking_name, ...)                                                              \
    finish(c.mode == MCA_COLL_BLOCKING      ? MPI_##name(__VA_ARGS__)                                        \
           : c.mode == MCA_COLL_NONBLOCKING ? MPI_##nonblocking_name(__VA_ARGS__, &request)                  \
                                            : MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &request))

static void finish(int error)
{
    REQUIRE(error == MPI_SUCCESS, "a collective failed");
    if (c.mode == MCA_COLL_PERSISTENT)
        MPI_Start(&request);
    if (c.mode != MCA_COLL_BLOCKING)
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (c.mode == MCA_COLL_PERSISTENT)
        MPI_Request_free(&request);
}

static int value(int from, int block, int index)
{
    return (from * RANKS + block) * 1009 + index % 997;
}

/* Block `place` of the buffer gets, or must hold, block `block` of what rank `from` contributes. */
static void put(int *buffer, int place, int from, int block)
{
    for (int i = 0; i < c.count; i++)
        buffer[(place * c.count + i) * c.stride] = value(from, block, i);
}

static void expect_element(int place, int index, int expected)
{
    static const char *const modes[] = {"blocking", "nonblocking", "persistent"};
    const int *element = &c.recv[(place * c.count + index) * c.stride];
    REQUIRE(*element == expected && (c.stride == 1 || element[1] == UNTOUCHED),
            "%s%s, %d ranks, root %d, count %d%s: element %d of block %d is %d, not %d, or the gap after it "
            "was written",
            modes[c.mode], c.in_place ? ", in place" : "", c.size, c.root, c.count,
            c.stride > 1 ? ", with gaps" : "", index, place, *element, expected);
}

static void expect(int place, int from, int block)
{
    for (int i = 0; i < c.count; i++)
        expect_element(place, i, value(from, block, i));
}

/* Associative but not commutative: the high bits of the left operand, and the low bits of the right. */
static int splice(int left, int right)
{
    return (left & ~0xff) | (right & 0xff);
}

static void splice_all(void *left, void *right, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count * c.stride; i += c.stride)
        ((int *)right)[i] = splice(((int *)left)[i], ((int *)right)[i]);
}

static MPI_Op reduction(void)
{
    return c.stride > 1 ? ordered_op : MPI_SUM;
}

static void expect_reduced(int ranks, int block)
{
    for (int i = 0; i < c.count && ranks > 0; i++) {
        int total = value(0, block, i);
        for (int from = 1; from < ranks; from++)
            total = c.stride > 1 ? splice(total, value(from, block, i)) : total + value(from, block, i);
        expect_element(0, i, total);
    }
}

/* Fills `blocks` blocks of this rank's input, and returns the send argument. */
static void *input(int blocks, bool may_be_in_place)
{
    bool in_place = c.in_place && may_be_in_place;
    for (int block = 0; block < blocks; block++)
        put(in_place ? c.recv : c.send, block, c.rank, block);
    return in_place ? MPI_IN_PLACE : c.send;
}

/* The v forms place the ranks' blocks in reverse order. */
static int place_of(int member, bool is_v)
{
    return is_v ? c.size - 1 - member : member;
}

static void bcast(bool is_v)
{
    (void)is_v;
    if (c.rank == c.root)
        put(c.recv, 0, c.root, 0);
    COLLECTIVE(Bcast, Ibcast, c.recv, c.count, c.type, c.root, c.comm);
    expect(0, c.root, 0);
}

static void *gather_input(bool is_v, bool receives)
{
    if (!c.in_place || !receives)
        return input(1, false);
    put(c.recv, place_of(c.rank, is_v), c.rank, 0);
    return MPI_IN_PLACE;
}

static void gather(bool is_v)
{
    void *send = gather_input(is_v, c.rank == c.root);
    if (is_v)
        COLLECTIVE(Gatherv, Igatherv, send, c.count, c.type, c.recv, c.counts, c.places, c.type, c.root,
                   c.comm);
    else
        COLLECTIVE(Gather, Igather, send, c.count, c.type, c.recv, c.count, c.type, c.root, c.comm);
    for (int from = 0; from < c.size && c.rank == c.root; from++)
        expect(place_of(from, is_v), from, 0);
}

static void allgather(bool is_v)
{
    void *send = gather_input(is_v, true);
    if (is_v)
        COLLECTIVE(Allgatherv, Iallgatherv, send, c.count, c.type, c.recv, c.counts, c.places, c.type,
                   c.comm);
    else
        COLLECTIVE(Allgather, Iallgather, send, c.count, c.type, c.recv, c.count, c.type, c.comm);
    for (int from = 0; from < c.size; from++)
        expect(place_of(from, is_v), from, 0);
}

static void scatter(bool is_v)
{
    void *send = input(c.size, false);
    void *recv = c.in_place && c.rank == c.root ? MPI_IN_PLACE : c.recv;
    if (is_v)
        COLLECTIVE(Scatterv, Iscatterv, send, c.counts, c.places, c.type, recv, c.count, c.type, c.root,
                   c.comm);
    else
        COLLECTIVE(Scatter, Iscatter, send, c.count, c.type, recv, c.count, c.type, c.root, c.comm);
    if (recv != MPI_IN_PLACE)
        expect(0, c.root, place_of(c.rank, is_v));
}

static void alltoall(bool is_v)
{
    void *send = input(c.size, true);
    if (is_v)
        COLLECTIVE(Alltoallv, Ialltoallv, send, c.counts, c.places, c.type, c.recv, c.counts, c.places,
                   c.type, c.comm);
    else
        COLLECTIVE(Alltoall, Ialltoall, send, c.count, c.type, c.recv, c.count, c.type, c.comm);
    for (int from = 0; from < c.size; from++)
        expect(place_of(from, is_v), from, place_of(c.rank, is_v));
}

static void alltoallw(bool is_v)
{
    MPI_Datatype types[RANKS];
    int offsets[RANKS];
    for (int i = 0; i < c.size; i++) {
        types[i] = c.type;
        offsets[i] = place_of(i, is_v) * c.count * c.stride * (int)sizeof(int);
    }
    void *send = input(c.size, true);
    COLLECTIVE(Alltoallw, Ialltoallw, send, c.counts, offsets, types, c.recv, c.counts, offsets, types,
               c.comm);
    for (int from = 0; from < c.size; from++)
        expect(place_of(from, is_v), from, place_of(c.rank, is_v));
}

static void reduce(bool to_all)
{
    bool receives = to_all || c.rank == c.root;
    void *send = input(1, receives);
    if (to_all)
        COLLECTIVE(Allreduce, Iallreduce, send, c.recv, c.count, c.type, reduction(), c.comm);
    else
        COLLECTIVE(Reduce, Ireduce, send, c.recv, c.count, c.type, reduction(), c.root, c.comm);
    if (receives)
        expect_reduced(c.size, 0);
}

static void reduce_scatter(bool is_v)
{
    void *send = input(c.size, true);
    if (is_v)
        COLLECTIVE(Reduce_scatter, Ireduce_scatter, send, c.recv, c.counts, c.type, reduction(), c.comm);
    else
        COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, send, c.recv, c.count, c.type, reduction(),
                   c.comm);
    expect_reduced(c.size, c.rank);
}

static void scan(bool is_inclusive)
{
    void *send = input(1, true);
    if (is_inclusive)
        COLLECTIVE(Scan, Iscan, send, c.recv, c.count, c.type, reduction(), c.comm);
    else
        COLLECTIVE(Exscan, Iexscan, send, c.recv, c.count, c.type, reduction(), c.comm);
    expect_reduced(c.rank + is_inclusive, 0);
}

/* The others may answer only after the barrier, so an answer that the root sees before it is a fault. */
static void barrier(bool is_v)
{
    (void)is_v;
    if (c.rank == c.root) {
        int is_early = 0;
        for (double end = MPI_Wtime() + 0.001; !is_early && MPI_Wtime() < end;)
            MPI_Iprobe(MPI_ANY_SOURCE, 0, c.comm, &is_early, MPI_STATUS_IGNORE);
        REQUIRE(!is_early, "a rank left the barrier before rank %d had entered it", c.root);
    }
    COLLECTIVE(Barrier, Ibarrier, c.comm);
    if (c.rank != c.root)
        MPI_Ssend(NULL, 0, MPI_INT, c.root, 0, c.comm);
    for (int from = 0; from < c.size && c.rank == c.root; from++)
        MPI_Recv(NULL, 0, MPI_INT, from == c.root ? MPI_PROC_NULL : from, 0, c.comm, MPI_STATUS_IGNORE);
    COLLECTIVE(Barrier, Ibarrier, c.comm);
}

/* The communicator is a ring, so the neighbours are the rank before and the rank after. */
static void neighbors(bool is_alltoall)
{
    void *send = input(2, false);
    if (is_alltoall)
        COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, send, c.count, c.type, c.recv, c.count, c.type,
                   c.comm);
    else
        COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, send, c.count, c.type, c.recv, c.count, c.type,
                   c.comm);
    expect(0, (c.rank + c.size - 1) % c.size, is_alltoall);
    expect(1, (c.rank + 1) % c.size, 0);
}

static mca_coll_function *plugin_functions[MCA_COLL_OPERATIONS];
static bool is_in_case;
static bool was_used;

static bool watch_call(mca_coll_plan *plan, const mca_coll_call *call, void *module)
{
    bool is_taken = plugin_functions[call->operation](plan, call, module);
    was_used |= is_in_case && (is_taken || plugin->is_layer);
    return is_taken;
}

static bool offers(mca_coll_operation operation)
{
    const mca_coll_component *table = plugin->table;
    return table && table->run[operation];
}

/* The table is the registry's own copy, so the plugin is none the wiser. */
static void watch_plugin(void)
{
    mca_coll_component *table = (mca_coll_component *)plugin->table;
    for (int operation = 0; table && operation < MCA_COLL_OPERATIONS; operation++) {
        plugin_functions[operation] = table->run[operation];
        if (table->run[operation])
            table->run[operation] = watch_call;
    }
}

static void run_case(void (*operation)(bool variant), bool variant)
{
    size_t ints = (size_t)(c.size + 1) * c.count * c.stride + 1;
    c.send = tenon_alloc_zeroed(ints, sizeof(int));
    c.recv = tenon_alloc(ints * sizeof(int));
    for (size_t i = 0; i < ints; i++)
        c.recv[i] = UNTOUCHED;
    for (int i = 0; i < c.size; i++) {
        c.counts[i] = c.count;
        c.places[i] = place_of(i, true) * c.count;
    }
    is_in_case = true;
    operation(variant);
    is_in_case = false;
    tenon_free(c.send);
    tenon_free(c.recv);
}

static void run_cases(void (*operation)(bool variant), MPI_Datatype spaced)
{
    static const int counts[] = {0, 1, 301, 20011};
    MPI_Comm_rank(c.comm, &c.rank);
    MPI_Comm_size(c.comm, &c.size);
    for (int number = 0; number < 3 * 2 * 2 * 2; number++) {
        c.mode = number % 3;
        c.in_place = number / 3 % 2;
        c.stride = 1 + number / 6 % 2;
        c.type = c.stride > 1 ? spaced : MPI_INT;
        for (size_t i = 0; i < tenon_array_length(counts); i++) {
            c.count = counts[i];
            c.root = (number + (int)i) % c.size;
            /* The largest count takes nearly all the time, so it runs in only some of the forms. */
            bool is_wanted = i + 1 < tenon_array_length(counts) || number % 5 == c.size % 5;
            if (operation == barrier ? i == 0 && number < 6 : is_wanted)
                run_case(operation, number / 12);
        }
    }
}

static bool check(void (*operation)(bool variant))
{
    watch_plugin();
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Op_create(splice_all, false, &ordered_op);

    /* All the ranks, then four and one, then two and three. */
    for (int first_part = RANKS; first_part >= 2; first_part -= first_part == RANKS ? 1 : 2) {
        MPI_Comm part;
        MPI_Comm_split(MPI_COMM_WORLD, rank < first_part, 0, &part);
        MPI_Cart_create(part, 1, &(int){rank < first_part ? first_part : RANKS - first_part}, &(int){true},
                        false, &c.comm);
        run_cases(operation, spaced);
        MPI_Comm_free(&c.comm);
        MPI_Comm_free(&part);
    }
    MPI_Op_free(&ordered_op);
    MPI_Type_free(&spaced);
    return was_used;
}

static bool check_intercommunicator(void)
{
    watch_plugin();
    bool is_left = rank < 2;
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, is_left, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, is_left ? 2 : 0, 0, &c.comm);
    is_in_case = true;
    for (c.mode = MCA_COLL_BLOCKING; c.mode <= MCA_COLL_PERSISTENT; c.mode++) {
        int got[3] = {rank};
        COLLECTIVE(Bcast, Ibcast, got, 1, MPI_INT,
                   !is_left    ? 1
                   : rank == 1 ? MPI_ROOT
                               : MPI_PROC_NULL,
                   c.comm);
        REQUIRE(got[0] == (is_left ? rank : 1), "a broadcast left %d", got[0]);
        COLLECTIVE(Allreduce, Iallreduce, &rank, got, 1, MPI_INT, MPI_SUM, c.comm);
        REQUIRE(got[0] == (is_left ? 2 + 3 + 4 : 0 + 1), "the other group's sum came as %d", got[0]);
        COLLECTIVE(Allgather, Iallgather, &rank, 1, MPI_INT, got, 1, MPI_INT, c.comm);
        for (int i = 0; i < (is_left ? 3 : 2); i++)
            REQUIRE(got[i] == (is_left ? 2 + i : i), "block %d of an allgather came as %d", i, got[i]);
        COLLECTIVE(Barrier, Ibarrier, c.comm);
    }
    is_in_case = false;
    MPI_Comm_free(&c.comm);
    MPI_Comm_free(&half);
    return was_used;
}

#define DEFINE_CHECK(operation, first, second)                                                               \
    static bool check_##operation(void)                                                                      \
    {                                                                                                        \
        return (offers(MCA_COLL_##first) || offers(MCA_COLL_##second)) && check(operation);                  \
    }

DEFINE_CHECK(barrier, BARRIER, BARRIER)
DEFINE_CHECK(bcast, BCAST, BCAST)
DEFINE_CHECK(gather, GATHER, GATHERV)
DEFINE_CHECK(allgather, ALLGATHER, ALLGATHERV)
DEFINE_CHECK(scatter, SCATTER, SCATTERV)
DEFINE_CHECK(alltoall, ALLTOALL, ALLTOALLV)
DEFINE_CHECK(alltoallw, ALLTOALLW, ALLTOALLW)
DEFINE_CHECK(reduce, REDUCE, ALLREDUCE)
DEFINE_CHECK(reduce_scatter, REDUCE_SCATTER, REDUCE_SCATTER_BLOCK)
DEFINE_CHECK(scan, SCAN, EXSCAN)
DEFINE_CHECK(neighbors, NEIGHBOR_ALLGATHER, NEIGHBOR_ALLTOALL)

static const contract contracts[] = {
    {"barrier", RANKS, check_barrier, "no rank leaves a barrier before all have entered it"},
    {"bcast", RANKS, check_bcast, "a broadcast gives every rank the root's data"},
    {"gather", RANKS, check_gather, "gather and gatherv put each rank's block in its place"},
    {"allgather", RANKS, check_allgather, "allgather and allgatherv do so on every rank"},
    {"scatter", RANKS, check_scatter, "scatter and scatterv give each rank its block"},
    {"alltoall", RANKS, check_alltoall, "alltoall and alltoallv move a block between each pair of ranks"},
    {"alltoallw", RANKS, check_alltoallw, "alltoallw does so with displacements in bytes"},
    {"reduce", RANKS, check_reduce, "reduce and allreduce combine in order of rank"},
    {"reduce_scatter", RANKS, check_reduce_scatter,
     "both reduce-scatters give each rank its block of the result"},
    {"scan", RANKS, check_scan, "scan and exscan combine the ranks up to each one"},
    {"neighbors", RANKS, check_neighbors, "neighbourhood exchanges keep the topology's order"},
    {"intercommunicator", RANKS, check_intercommunicator,
     "on an intercommunicator, data comes from the other group"},
    {0},
};

const suite coll_suite = {"coll", false, contracts};
