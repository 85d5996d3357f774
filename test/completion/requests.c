// run: -n 1
/* The wait, test and get_status calls, and generalized requests. */
#include "../p2p/messages.h"

enum { SLOTS = 4, UNSET = 12345 };

static int values[SLOTS];
static MPI_Request requests[SLOTS];
static MPI_Status statuses[SLOTS];
static int indices[SLOTS];

/* A null request, an inactive one, and receives with the tags 2 and 3. */
static void post(void)
{
    requests[0] = MPI_REQUEST_NULL;
    MPI_Recv_init(&values[1], 1, MPI_INT, 0, 1, MPI_COMM_WORLD, &requests[1]);
    for (int i = 2; i < SLOTS; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, 0, i, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < SLOTS; i++)
        statuses[i] = (MPI_Status){.MPI_SOURCE = UNSET, .MPI_TAG = UNSET, .MPI_ERROR = UNSET};
}

static void deliver(int tag, int count)
{
    int data[] = {tag, tag};
    MPI_Ssend(data, count, MPI_INT, 0, tag, MPI_COMM_WORLD);
}

static void check_empty(const MPI_Status *status)
{
    CHECK_EQUAL(status->MPI_SOURCE, MPI_ANY_SOURCE);
    CHECK_EQUAL(status->MPI_TAG, MPI_ANY_TAG);
    CHECK_EQUAL(status->MPI_ERROR, MPI_SUCCESS);
    CHECK_EQUAL(count_of(status, MPI_INT), 0);
    CHECK(!was_cancelled(status));
}

static void check_all_ended(void)
{
    CHECK(requests[2] == MPI_REQUEST_NULL && requests[3] == MPI_REQUEST_NULL);
    CHECK_CLASS(MPI_Request_free(&requests[1]), MPI_SUCCESS);
}

static void single_calls(void)
{
    int flag;
    post();
    MPI_Wait(&requests[0], &statuses[0]);
    check_empty(&statuses[0]);
    MPI_Test(&requests[1], &flag, &statuses[1]);
    CHECK(flag);
    check_empty(&statuses[1]);
    MPI_Test(&requests[2], &flag, &statuses[2]);
    CHECK(!flag && !is_complete(requests[2]));

    deliver(2, 1);
    deliver(3, 1);
    MPI_Request_get_status(requests[2], &flag, &statuses[0]);
    CHECK(flag && statuses[0].MPI_TAG == 2);
    MPI_Test(&requests[2], &flag, &statuses[2]);
    CHECK(flag && statuses[2].MPI_TAG == 2 && statuses[2].MPI_ERROR == UNSET);
    MPI_Wait(&requests[3], MPI_STATUS_IGNORE);
    check_all_ended();
}

static void any_calls(void)
{
    int index, flag;
    post();
    MPI_Testany(SLOTS, requests, &index, &flag, statuses);
    CHECK(!flag && index == MPI_UNDEFINED);
    deliver(3, 1);
    MPI_Request_get_status_any(SLOTS, requests, &index, &flag, statuses);
    CHECK(flag && index == 3 && requests[3] != MPI_REQUEST_NULL);
    MPI_Waitany(SLOTS, requests, &index, statuses);
    CHECK(index == 3 && statuses[0].MPI_TAG == 3);
    deliver(2, 2);
    CHECK_CLASS(MPI_Testany(SLOTS, requests, &index, &flag, statuses), MPI_ERR_TRUNCATE);
    CHECK_EQUAL(index, 2);

    MPI_Waitany(SLOTS, requests, &index, &statuses[1]);
    CHECK_EQUAL(index, MPI_UNDEFINED);
    check_empty(&statuses[1]);
    MPI_Testany(0, NULL, &index, &flag, &statuses[2]);
    CHECK(flag && index == MPI_UNDEFINED);
    check_all_ended();
}

static void some_calls(void)
{
    int done;
    post();
    MPI_Testsome(SLOTS, requests, &done, indices, statuses);
    CHECK_EQUAL(done, 0);
    deliver(2, 1);
    MPI_Request_get_status_some(SLOTS, requests, &done, indices, statuses);
    CHECK(done == 1 && indices[0] == 2 && statuses[0].MPI_ERROR == UNSET);
    deliver(3, 2);
    CHECK_CLASS(MPI_Waitsome(SLOTS, requests, &done, indices, statuses), MPI_ERR_IN_STATUS);
    CHECK(done == 2 && indices[0] == 2 && indices[1] == 3);
    CHECK_CLASS(statuses[0].MPI_ERROR, MPI_SUCCESS);
    CHECK_CLASS(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
    MPI_Waitsome(SLOTS, requests, &done, indices, MPI_STATUSES_IGNORE);
    CHECK_EQUAL(done, MPI_UNDEFINED);
    check_all_ended();
}

static void all_calls(void)
{
    int flag;
    post();
    deliver(2, 1);
    MPI_Testall(SLOTS, requests, &flag, statuses);
    CHECK(!flag && requests[2] != MPI_REQUEST_NULL);
    deliver(3, 1);
    MPI_Request_get_status_all(SLOTS, requests, &flag, statuses);
    CHECK(flag && statuses[3].MPI_TAG == 3 && requests[3] != MPI_REQUEST_NULL);
    MPI_Testall(SLOTS, requests, &flag, statuses);
    CHECK(flag && statuses[2].MPI_TAG == 2 && statuses[2].MPI_ERROR == UNSET);
    check_empty(&statuses[0]);
    check_empty(&statuses[1]);
    check_all_ended();

    post();
    deliver(2, 2);
    deliver(3, 1);
    CHECK_CLASS(MPI_Waitall(SLOTS, requests, statuses), MPI_ERR_IN_STATUS);
    for (int i = 0; i < SLOTS; i++)
        CHECK_CLASS(statuses[i].MPI_ERROR, i == 2 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    check_all_ended();
}

static int errors_seen;

static void count_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    CHECK_CLASS(*code, MPI_ERR_TRUNCATE);
    errors_seen++;
}

static void an_error_goes_to_the_handler_of_the_requests_communicator(void)
{
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    MPI_Irecv(values, 0, MPI_INT, 0, 0, comm, requests);
    MPI_Send(&rank, 1, MPI_INT, 0, 0, comm);
    MPI_Comm_free(&comm);
    CHECK_CLASS(MPI_Wait(requests, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    CHECK_EQUAL(errors_seen, 1);
}

static void misused_requests_are_refused(void)
{
    post();
    CHECK_CLASS(MPI_Start(&requests[0]), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Cancel(&requests[0]), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Request_free(&requests[0]), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Start(&requests[2]), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Grequest_complete(requests[2]), MPI_ERR_REQUEST);
    MPI_Start(&requests[1]);
    CHECK_CLASS(MPI_Start(&requests[1]), MPI_ERR_REQUEST);

    for (int tag = 1; tag < SLOTS; tag++)
        deliver(tag, 1);
    requests[0] = requests[2];
    CHECK_CLASS(MPI_Waitall(SLOTS, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_CLASS(statuses[2].MPI_ERROR, MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Wait(&requests[2], MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    MPI_Request_free(&requests[1]);
}

/* The callbacks append their initials. */
static char calls[16];
static int query_result;

static int query(void *state, MPI_Status *status)
{
    strcat(state, "q");
    status->MPI_TAG = 9;
    MPI_Status_set_elements(status, MPI_INT, 5);
    MPI_Status_set_cancelled(status, strchr(state, 'c') != NULL);
    return query_result;
}

static int release(void *state)
{
    strcat(state, "f");
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete)
{
    strcat(state, complete ? "C" : "c");
    return MPI_SUCCESS;
}

static MPI_Request start_generalized(void)
{
    MPI_Request request;
    calls[0] = '\0';
    MPI_Grequest_start(query, release, cancel, calls, &request);
    return request;
}

static void generalized_requests_call_back_in_order(void)
{
    MPI_Request request = start_generalized();
    CHECK(!is_complete(request));
    MPI_Cancel(&request);
    MPI_Grequest_complete(request);
    CHECK_CLASS(MPI_Grequest_complete(request), MPI_ERR_REQUEST);
    MPI_Cancel(&request);
    CHECK(is_complete(request));
    MPI_Wait(&request, statuses);
    CHECK_STRING(calls, "cCqqf");
    CHECK(statuses[0].MPI_TAG == 9 && count_of(statuses, MPI_INT) == 5 && was_cancelled(statuses));

    MPI_Request copy = request = start_generalized();
    MPI_Request_free(&request);
    CHECK_STRING(calls, "");
    CHECK_CLASS(MPI_Grequest_complete(copy), MPI_SUCCESS);
    CHECK_STRING(calls, "f");

    request = start_generalized();
    query_result = MPI_ERR_IO;
    MPI_Grequest_complete(request);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_IO);
    CHECK_STRING(calls, "qf");
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    join_ring();
    RUN(single_calls);
    RUN(any_calls);
    RUN(some_calls);
    RUN(all_calls);
    RUN(an_error_goes_to_the_handler_of_the_requests_communicator);
    RUN(misused_requests_are_refused);
    RUN(generalized_requests_call_back_in_order);
    return MPI_Finalize();
}
