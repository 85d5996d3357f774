// run: -n 1
// run: -n 3
/* What each point-to-point call promises. */
#include "messages.h"

static char outgoing[LARGE];
static char incoming[LARGE];
static const int lengths[] = {8, 3000, LARGE, 0};

static void check_received(const MPI_Status *status, int tag, int bytes, int seed)
{
    CHECK_EQUAL(status->MPI_SOURCE, previous);
    CHECK_EQUAL(status->MPI_TAG, tag);
    CHECK_EQUAL(count_of(status, MPI_BYTE), bytes);
    CHECK(!was_cancelled(status));
    CHECK(holds(incoming, bytes, seed));
}

static void each_blocking_mode_delivers(void)
{
    __typeof__(MPI_Send) *const sends[] = {MPI_Send, MPI_Ssend, MPI_Rsend, MPI_Bsend};
    for (int mode = 0; mode < 4; mode++) {
        for (const int *length = lengths; *length; length++) {
            int bytes = *length;
            MPI_Request recv;
            MPI_Status status;
            MPI_Irecv(incoming, LARGE, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &recv);
            MPI_Barrier(MPI_COMM_WORLD);
            fill(outgoing, bytes, mode + rank);
            sends[mode](outgoing, bytes, MPI_BYTE, next, mode, MPI_COMM_WORLD);
            MPI_Wait(&recv, &status);
            check_received(&status, mode, bytes, mode + previous);
        }
    }
}

static void persistent_requests_send_what_the_buffer_holds_at_each_start(void)
{
    __typeof__(MPI_Send_init) *const inits[] = {MPI_Send_init, MPI_Ssend_init, MPI_Rsend_init,
                                                MPI_Bsend_init};
    for (int mode = 0; mode < 4; mode++) {
        for (const int *length = lengths; *length; length++) {
            int bytes = *length;
            MPI_Request requests[2];
            MPI_Status statuses[2];
            MPI_Recv_init(incoming, LARGE, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                          &requests[0]);
            inits[mode](outgoing, bytes, MPI_BYTE, next, 4, MPI_COMM_WORLD, &requests[1]);
            for (int round = 0; round < 3; round++) {
                fill(outgoing, bytes, round + rank);
                MPI_Start(&requests[0]);
                MPI_Barrier(MPI_COMM_WORLD);
                MPI_Startall(1, &requests[1]);
                MPI_Waitall(2, requests, statuses);
                check_received(&statuses[0], 4, bytes, round + previous);
            }
            MPI_Request_free(&requests[0]);
            MPI_Request_free(&requests[1]);
            CHECK(requests[0] == MPI_REQUEST_NULL);
        }
    }
}

static void a_synchronous_send_waits_for_its_receive(void)
{
    MPI_Request send;
    MPI_Issend(NULL, 0, MPI_BYTE, next, 1, MPI_COMM_WORLD, &send);
    MPI_Probe(previous, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(!is_complete(send));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Recv(NULL, 0, MPI_BYTE, previous, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

static void sendrecv_shifts_round_a_ring(void)
{
    for (const int *length = lengths; *length; length++) {
        int bytes = *length;
        MPI_Status status;
        MPI_Request request;
        fill(outgoing, bytes, rank);
        MPI_Sendrecv(outgoing, bytes, MPI_BYTE, next, 1, incoming, LARGE, MPI_BYTE, previous, 1,
                     MPI_COMM_WORLD, &status);
        check_received(&status, 1, bytes, previous);

        fill(outgoing, bytes, rank + 1);
        MPI_Isendrecv(outgoing, bytes, MPI_BYTE, next, 2, incoming, LARGE, MPI_BYTE, previous, MPI_ANY_TAG,
                      MPI_COMM_WORLD, &request);
        MPI_Wait(&request, &status);
        check_received(&status, 2, bytes, previous + 1);

        fill(incoming, bytes, rank + 2);
        MPI_Sendrecv_replace(incoming, bytes, MPI_BYTE, next, 3, previous, 3, MPI_COMM_WORLD, &status);
        check_received(&status, 3, bytes, previous + 2);

        fill(incoming, bytes, rank + 3);
        MPI_Isendrecv_replace(incoming, bytes, MPI_BYTE, next, 4, previous, 4, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, &status);
        check_received(&status, 4, bytes, previous + 3);

        MPI_Isendrecv(outgoing, bytes, MPI_BYTE, next, 5, incoming, 1, MPI_BYTE, previous, 5, MPI_COMM_WORLD,
                      &request);
        CHECK_CLASS(MPI_Wait(&request, &status), MPI_ERR_TRUNCATE);
    }
}

static void a_matched_probe_hides_its_message_from_other_receives(void)
{
    for (const int *length = lengths; *length; length++) {
        int bytes = *length;
        MPI_Request requests[3];
        MPI_Message first, second;
        MPI_Status status;
        fill(outgoing, bytes, rank);
        MPI_Isend(outgoing, bytes, MPI_BYTE, next, 1, MPI_COMM_WORLD, &requests[0]);
        MPI_Issend(outgoing, bytes - 1, MPI_BYTE, next, 1, MPI_COMM_WORLD, &requests[1]);

        MPI_Probe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &status);
        CHECK_EQUAL(count_of(&status, MPI_BYTE), bytes);
        MPI_Mprobe(previous, MPI_ANY_TAG, MPI_COMM_WORLD, &first, &status);
        CHECK_EQUAL(count_of(&status, MPI_BYTE), bytes);
        for (int found = 0; !found;)
            MPI_Improbe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, &second, &status);
        CHECK_EQUAL(count_of(&status, MPI_BYTE), bytes - 1);
        CHECK(!is_waiting(previous, 1));

        MPI_Imrecv(incoming, LARGE, MPI_BYTE, &second, &requests[2]);
        CHECK(second == MPI_MESSAGE_NULL);
        MPI_Wait(&requests[2], &status);
        check_received(&status, 1, bytes - 1, previous);

        MPI_Message stale = first;
        CHECK_CLASS(MPI_Mrecv(incoming, 4, MPI_BYTE, &first, &status), MPI_ERR_TRUNCATE);
        CHECK(first == MPI_MESSAGE_NULL);
        CHECK(MPI_Mrecv(incoming, 4, MPI_BYTE, &stale, &status) != MPI_SUCCESS);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void check_from_nobody(MPI_Status *status)
{
    CHECK_EQUAL(status->MPI_SOURCE, MPI_PROC_NULL);
    CHECK_EQUAL(status->MPI_TAG, MPI_ANY_TAG);
    CHECK_EQUAL(count_of(status, MPI_INT), 0);
    memset(status, 1, sizeof *status);
}

static void the_null_process_answers_at_once(void)
{
    int value = 7, flag;
    MPI_Status status;
    MPI_Request request;
    MPI_Message message;
    CHECK_CLASS(MPI_Ssend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD), MPI_SUCCESS);
    MPI_Issend(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
    CHECK(is_complete(request));
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &status);
    check_from_nobody(&status);
    MPI_Recv_init(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, &status);
    check_from_nobody(&status);
    MPI_Request_free(&request);
    MPI_Sendrecv_replace(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &status);
    check_from_nobody(&status);
    MPI_Iprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &flag, &status);
    CHECK(flag);
    check_from_nobody(&status);
    MPI_Mprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &message, &status);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    check_from_nobody(&status);
    MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
    CHECK(message == MPI_MESSAGE_NULL);
    check_from_nobody(&status);
    CHECK_EQUAL(value, 7);
}

static void a_status_counts_whole_elements_and_keeps_its_error_field(void)
{
    MPI_Status status = {.MPI_ERROR = 12345};
    int *largest_tag, found, value;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest_tag, &found);
    MPI_Sendrecv(outgoing, 6, MPI_BYTE, next, *largest_tag, incoming, 8, MPI_BYTE, previous, MPI_ANY_TAG,
                 MPI_COMM_WORLD, &status);
    CHECK_EQUAL(status.MPI_TAG, *largest_tag);
    CHECK_EQUAL(status.MPI_ERROR, 12345);
    CHECK_EQUAL(count_of(&status, MPI_INT16_T), 3);
    CHECK_EQUAL(count_of(&status, MPI_INT32_T), MPI_UNDEFINED);

    MPI_Status_set_source(&status, 3);
    MPI_Status_set_tag(&status, 4);
    MPI_Status_set_error(&status, MPI_ERR_TAG);
    MPI_Status_set_cancelled(&status, 1);
    CHECK(MPI_Status_get_source(&status, &value) == MPI_SUCCESS && value == 3);
    CHECK(MPI_Status_get_tag(&status, &value) == MPI_SUCCESS && value == 4);
    CHECK(MPI_Status_get_error(&status, &value) == MPI_SUCCESS && value == MPI_ERR_TAG);
    CHECK(was_cancelled(&status));
    CHECK_EQUAL(count_of(&status, MPI_BYTE), 6);
}

static void a_freed_send_outlives_its_communicator(void)
{
    MPI_Comm comm;
    MPI_Request send, recv;
    MPI_Status status;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    fill(outgoing, LARGE, rank + 9);
    MPI_Isend(outgoing, LARGE, MPI_BYTE, next, 1, comm, &send);
    MPI_Request_free(&send);
    MPI_Irecv(incoming, LARGE, MPI_BYTE, previous, 1, comm, &recv);
    MPI_Comm_free(&comm);
    MPI_Wait(&recv, &status);
    check_received(&status, 1, LARGE, previous + 9);
}

static void bad_arguments_are_refused(void)
{
    MPI_Request request;
    CHECK_CLASS(MPI_Send(outgoing, 1, MPI_INT, size, 0, MPI_COMM_WORLD), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send(outgoing, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send(outgoing, 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Send(outgoing, -1, MPI_INT, 0, 0, MPI_COMM_WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Send(NULL, 1, MPI_INT, 0, 0, MPI_COMM_WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Irecv(incoming, 1, MPI_DATATYPE_NULL, 0, 0, MPI_COMM_WORLD, &request), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Probe(0, -7, MPI_COMM_WORLD, MPI_STATUS_IGNORE), MPI_ERR_TAG);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    join_ring();
    RUN(each_blocking_mode_delivers);
    RUN(persistent_requests_send_what_the_buffer_holds_at_each_start);
    RUN(a_synchronous_send_waits_for_its_receive);
    RUN(sendrecv_shifts_round_a_ring);
    RUN(a_matched_probe_hides_its_message_from_other_receives);
    RUN(the_null_process_answers_at_once);
    RUN(a_status_counts_whole_elements_and_keeps_its_error_field);
    RUN(a_freed_send_outlives_its_communicator);
    RUN(bad_arguments_are_refused);
    return MPI_Finalize();
}
