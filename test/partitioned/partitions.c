// run: -n 1
// run: -n 3
#include "../p2p/messages.h"

enum { VALUES = 240000, TAG = 7 };

static int outgoing[VALUES];
static int incoming[2 * VALUES];
static MPI_Request requests[2];
#define SEND requests[0]
#define RECV requests[1]

static void init_ring(int values, int send_partitions, int recv_partitions)
{
    MPI_Psend_init(outgoing, send_partitions, values / send_partitions, MPI_INT, next, TAG, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &SEND);
    MPI_Precv_init(incoming, recv_partitions, values / recv_partitions, MPI_INT, previous, TAG,
                   MPI_COMM_WORLD, MPI_INFO_NULL, &RECV);
}

static void free_all(int count, MPI_Request *array)
{
    for (int i = 0; i < count; i++)
        CHECK_CLASS(MPI_Request_free(&array[i]), MPI_SUCCESS);
}

static void write_values(int values, int seed)
{
    for (int i = 0; i < values; i++)
        outgoing[i] = i + seed + rank;
}

static void check_values(int from, int end, int seed)
{
    for (int i = from; i < end; i++)
        CHECK_EQUAL(incoming[i], i + seed + previous);
}

static int has_arrived(int partition)
{
    int flag;
    CHECK_CLASS(MPI_Parrived(RECV, partition, &flag), MPI_SUCCESS);
    return flag;
}

static void the_two_sides_may_partition_differently(void)
{
    static const int cases[][3] = {{VALUES, 1, 1}, {VALUES, 4, 3},     {VALUES, 6, 100}, {60, 60, 1},
                                   {60, 4, 60},    {VALUES, 24000, 5}, {0, 3, 2}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int values = cases[i][0], partitions = cases[i][1];
        init_ring(values, partitions, cases[i][2]);
        for (int round = 0; round < 3; round++) {
            write_values(values, round);
            MPI_Start(&SEND);
            if (round == 0)
                MPI_Start(&RECV);
            if (round == 1)
                MPI_Pready_range(0, partitions - 1, SEND);
            for (int partition = partitions - 1; round != 1 && partition >= 0; partition--)
                MPI_Pready(partition, SEND);
            if (round != 0) {
                catch_up();
                MPI_Start(&RECV);
            }
            MPI_Status statuses[2];
            CHECK_CLASS(MPI_Waitall(2, requests, statuses), MPI_SUCCESS);
            check_values(0, values, round);
            CHECK(statuses[1].MPI_SOURCE == previous && statuses[1].MPI_TAG == TAG);
            CHECK_EQUAL(count_of(&statuses[1], MPI_INT), values);
        }
        free_all(2, requests);
    }
}

static void a_partition_arrives_before_the_others_are_ready(void)
{
    init_ring(VALUES, 6, 2);
    CHECK(has_arrived(0));
    write_values(VALUES, 5);
    MPI_Startall(2, requests);
    MPI_Pready_list(4, (int[]){4, 5, 1, 3}, SEND);
    while (!has_arrived(1))
        continue;
    check_values(VALUES / 2, VALUES, 5);
    CHECK(!has_arrived(0) && !is_complete(RECV) && !is_complete(SEND));
    CHECK(!is_waiting(MPI_ANY_SOURCE, MPI_ANY_TAG));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pready_list(2, (int[]){0, 2}, SEND);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    check_values(0, VALUES, 5);
    free_all(2, requests);
}

static void a_partition_may_end_inside_an_element_of_the_receiver(void)
{
    MPI_Datatype spaced, triple;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_contiguous(3, spaced, &triple);
    MPI_Type_commit(&triple);
    MPI_Psend_init(outgoing, 6, 2, MPI_INT, next, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &SEND);
    MPI_Precv_init(incoming, 2, 2, triple, previous, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &RECV);
    MPI_Type_free(&spaced);
    MPI_Type_free(&triple);
    write_values(12, 0);
    memset(incoming, -1, 24 * sizeof(int));
    MPI_Startall(2, requests);
    MPI_Pready_list(6, (int[]){1, 3, 4, 5, 2, 0}, SEND);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 24; i++)
        CHECK_EQUAL(incoming[i], i % 2 ? -1 : i / 2 + previous);
    free_all(2, requests);
}

/* Each peer has two pairs of requests with one tag, started in opposite orders on the two sides. */
static void requests_pair_up_in_order_of_creation_even_after_one_is_freed_unstarted(void)
{
    MPI_Precv_init(incoming, 2, 2, MPI_INT, previous, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &RECV);
    free_all(1, &RECV);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Psend_init(outgoing, 2, 2, MPI_INT, next, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &SEND);
    free_all(1, &SEND);

    int pairs = 2 * size;
    MPI_Request *sends = malloc(2 * sizeof(MPI_Request) * pairs), *recvs = sends + pairs;
    for (int i = 0; i < pairs; i++) {
        outgoing[i] = 2 * rank + i % 2;
        MPI_Psend_init(&outgoing[i], 1, 1, MPI_INT, i / 2, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &sends[i]);
        MPI_Precv_init(&incoming[i], 1, 1, MPI_INT, i / 2, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &recvs[i]);
    }
    for (int i = 0; i < pairs; i++) {
        MPI_Start(&recvs[i]);
        MPI_Start(&sends[pairs - 1 - i]);
        MPI_Pready(0, sends[pairs - 1 - i]);
    }
    MPI_Waitall(2 * pairs, sends, MPI_STATUSES_IGNORE);
    for (int i = 0; i < pairs; i++)
        CHECK_EQUAL(incoming[i], i);
    free_all(2 * pairs, sends);
    free(sends);
}

static void the_null_process_needs_no_partner(void)
{
    MPI_Status status;
    MPI_Psend_init(outgoing, 2, 1, MPI_INT, MPI_PROC_NULL, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &SEND);
    MPI_Precv_init(incoming, 2, 1, MPI_INT, MPI_PROC_NULL, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &RECV);
    MPI_Startall(2, requests);
    MPI_Pready_range(0, 1, SEND);
    CHECK(has_arrived(1));
    MPI_Wait(&SEND, MPI_STATUS_IGNORE);
    MPI_Wait(&RECV, &status);
    CHECK_EQUAL(status.MPI_SOURCE, MPI_PROC_NULL);
    free_all(2, requests);
}

static void mistakes_are_refused(void)
{
    int flag;
    CHECK_CLASS(
        MPI_Precv_init(incoming, 1, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &RECV),
        MPI_ERR_RANK);
    CHECK_CLASS(MPI_Precv_init(incoming, 1, 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &RECV),
                MPI_ERR_TAG);
    CHECK_CLASS(MPI_Psend_init(outgoing, -1, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &SEND),
                MPI_ERR_ARG);
    CHECK_CLASS(MPI_Psend_init(outgoing, 1, -1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &SEND),
                MPI_ERR_COUNT);

    MPI_Psend_init(outgoing, 2, 4, MPI_INT, next, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &SEND);
    MPI_Precv_init(incoming, 2, 3, MPI_INT, previous, TAG, MPI_COMM_WORLD, MPI_INFO_NULL, &RECV);
    CHECK_CLASS(MPI_Pready(0, SEND), MPI_ERR_REQUEST);
    write_values(8, 0);
    incoming[6] = -1;
    MPI_Startall(2, requests);
    CHECK_CLASS(MPI_Pready(0, RECV), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Parrived(SEND, 0, &flag), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Parrived(RECV, 2, &flag), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Pready_range(0, 2, SEND), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Cancel(&RECV), MPI_ERR_REQUEST);
    MPI_Pready(0, SEND);
    CHECK_CLASS(MPI_Pready(0, SEND), MPI_ERR_ARG);
    MPI_Pready(1, SEND);
    CHECK_CLASS(MPI_Wait(&RECV, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    CHECK_CLASS(MPI_Wait(&SEND, MPI_STATUS_IGNORE), MPI_SUCCESS);
    check_values(0, 6, 0);
    CHECK_EQUAL(incoming[6], -1);
    free_all(2, requests);
}

static void empty_partitions_arrive_only_once_ready(void)
{
    MPI_Request requests[2];
    MPI_Psend_init(NULL, 2, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &SEND);
    MPI_Precv_init(NULL, 2, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &RECV);
    for (int round = 0; round < 2; round++) {
        int arrived;
        MPI_Startall(2, requests);
        MPI_Parrived(RECV, 1, &arrived);
        CHECK(!arrived);
        MPI_Pready_range(0, 1, SEND);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    free_all(2, requests);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    join_ring();
    RUN(the_two_sides_may_partition_differently);
    RUN(a_partition_arrives_before_the_others_are_ready);
    RUN(a_partition_may_end_inside_an_element_of_the_receiver);
    RUN(requests_pair_up_in_order_of_creation_even_after_one_is_freed_unstarted);
    RUN(the_null_process_needs_no_partner);
    RUN(empty_partitions_arrive_only_once_ready);
    RUN(mistakes_are_refused);
    return MPI_Finalize();
}
