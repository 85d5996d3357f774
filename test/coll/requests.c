/* Collectives that overlap, that outlive their arguments, or that are given bad ones. */
// run: -n 3
// run: -n 3 --mca coll tuned
#include "forms.h"

enum { MANY = 40 };

static int rank;
static int size;

static void test_many_in_flight_beside_blocking_ones(void)
{
    MPI_Request requests[MANY];
    int values[MANY];
    for (int i = 0; i < MANY; i++) {
        values[i] = rank + i;
        if (i % 2) {
            MPI_Iallreduce(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &requests[i]);
        } else {
            MPI_Ibcast(&values[i], 1, MPI_INT, size - 1, MPI_COMM_WORLD, &requests[i]);
        }
        if (i % 7 == 0) {
            MPI_Barrier(MPI_COMM_WORLD);
        }
    }
    for (int i = 0; i < MANY; i++) {
        int index = rank % 2 ? i : MANY - 1 - i;
        MPI_Wait(&requests[index], MPI_STATUS_IGNORE);
        CHECK_EQUAL(values[index], size - 1 + index);
    }
}

static void test_a_nonblocking_call_waits_for_nobody(void)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Recv(NULL, 0, MPI_INT, rank > 0 ? rank - 1 : MPI_PROC_NULL, 0, comm, MPI_STATUS_IGNORE);
    MPI_Ibarrier(comm, &request);
    if (rank + 1 < size) {
        int done;
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
        MPI_Send(NULL, 0, MPI_INT, rank + 1, 0, comm);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
}

static void test_persistent_requests_start_in_any_order(void)
{
    MPI_Request requests[2];
    int inputs[2] = {rank, -rank};
    int results[2];
    for (int i = 0; i < 2; i++) {
        MPI_Allreduce_init(&inputs[i], &results[i], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL,
                           &requests[i]);
    }
    for (int turn = 0; turn < 4; turn++) {
        MPI_Start(&requests[(rank + turn) % 2]);
        MPI_Start(&requests[(rank + turn + 1) % 2]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK_EQUAL(results[0], size * (size - 1) / 2 + turn * size);
        CHECK_EQUAL(results[1], -size * (size - 1) / 2);
        inputs[0]++;
    }
    release(&requests[0]);
    release(&requests[1]);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++) {
        ((int *)inout)[i] += ((int *)in)[i];
    }
}

static void test_handles_may_be_freed_before_the_wait(void)
{
    MPI_Comm comm;
    MPI_Op op;
    MPI_Request request;
    int sum = 1;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Op_create(add, 1, &op);
    MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, comm, &request);
    MPI_Op_free(&op);
    MPI_Comm_free(&comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(sum, size);
}

static void test_bad_arguments(MPI_Comm comm)
{
    int in[8] = {0};
    int out[8];
    int negative[8] = {0, -1};
    MPI_Datatype loose;
    MPI_Request request;
    MPI_Type_contiguous(2, MPI_INT, &loose);
    CHECK_CLASS(MPI_Bcast(in, 1, MPI_INT, size, comm), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Ibcast(in, 1, MPI_INT, MPI_ROOT, comm, &request), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Bcast(in, -1, MPI_INT, 0, comm), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Bcast_c(in, INT64_MAX, MPI_INT, 0, comm), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Bcast(NULL, 1, MPI_INT, 0, comm), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Bcast(in, 1, loose, 0, comm), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Allgather(in, 1, MPI_DATATYPE_NULL, out, 1, MPI_INT, comm), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Allgatherv(in, 0, MPI_INT, out, negative, in, MPI_INT, comm), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Alltoall(in, 1, MPI_INT, in, 1, MPI_INT, comm), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allreduce(in, in, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allreduce(in, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, comm), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Allreduce(in, out, 1, MPI_INT, MPI_OP_NULL, comm), MPI_ERR_OP);
    CHECK_CLASS(MPI_Scan(in, out, 1, MPI_FLOAT, MPI_BAND, comm), MPI_ERR_OP);
    CHECK_CLASS(MPI_Reduce_scatter(in, out, negative, MPI_INT, MPI_SUM, comm), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Neighbor_alltoall(in, 1, MPI_INT, out, 1, MPI_INT, comm), MPI_ERR_TOPOLOGY);
    MPI_Type_free(&loose);
    CHECK_CLASS(MPI_Barrier(comm), MPI_SUCCESS);
}

static void test_a_block_that_is_too_long_is_truncated(MPI_Comm comm)
{
    int in[2] = {rank, rank};
    int out[8] = {-1, -1, -1, -1, -1, -1, -1, -1};
    int counts[8] = {1, 1, 1};
    int places[8] = {0, 2, 4};
    CHECK_CLASS(MPI_Gatherv(in, rank == 1 ? 2 : 1, MPI_INT, out, counts, places, MPI_INT, 0, comm),
                rank == 0 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    CHECK_EQUAL(out[3], -1);
    CHECK_CLASS(MPI_Allreduce(in, out, 1, MPI_INT, MPI_MAX, comm), MPI_SUCCESS);
    CHECK_EQUAL(out[0], size - 1);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    test_many_in_flight_beside_blocking_ones();
    test_a_nonblocking_call_waits_for_nobody();
    test_persistent_requests_start_in_any_order();
    test_handles_may_be_freed_before_the_wait();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    test_bad_arguments(MPI_COMM_WORLD);
    test_a_block_that_is_too_long_is_truncated(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
