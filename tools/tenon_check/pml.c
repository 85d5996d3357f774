/* The contracts of framework/pml/pml.h, checked through MPI calls. Rank 0 sends and rank 1 receives. */
#include "tools/tenon_check/contract.h"

#define WORLD MPI_COMM_WORLD

enum { LARGE = 3 << 20 };
static const int sizes[] = {0, 1, 8, 255, 4096, 70001, LARGE};

static int count_of(const MPI_Status *status)
{
    int count;
    MPI_Get_count(status, MPI_BYTE, &count);
    return count;
}

static bool check_data(void)
{
    char *sent = tenon_alloc(LARGE);
    char *received = tenon_alloc(LARGE);
    for (int partner = 0; partner < 2; partner++) {
        for (size_t i = 0; i < tenon_array_length(sizes); i++) {
            int other = rank ^ partner;
            MPI_Status status;
            pattern_fill(sent, sizes[i], rank + i);
            MPI_Sendrecv(sent, sizes[i], MPI_BYTE, other, 5, received, LARGE, MPI_BYTE, other, 5, WORLD,
                         &status);
            REQUIRE(count_of(&status) == sizes[i], "%d bytes were reported as %d", sizes[i],
                    count_of(&status));
            REQUIRE(pattern_holds(received, sizes[i], other + i), "a message of %d bytes was changed",
                    sizes[i]);
        }
    }
    tenon_free(sent);
    tenon_free(received);
    return plugin_is_chosen();
}

static bool check_datatypes(void)
{
    for (int count = 3; count < LARGE / 16; count *= 32) {
        int stride = rank + 2;
        int *numbers = tenon_alloc_zeroed((size_t)count * stride, sizeof(int));
        MPI_Datatype spaced;
        MPI_Type_vector(count, 1, stride, MPI_INT, &spaced);
        MPI_Type_commit(&spaced);
        if (rank == 0) {
            for (int i = 0; i < count * stride; i++)
                numbers[i] = i % stride ? -1 : i / stride;
            MPI_Send(numbers, 1, spaced, 1, 0, WORLD);
        } else {
            MPI_Recv(numbers, 1, spaced, 0, 0, WORLD, MPI_STATUS_IGNORE);
            for (int i = 0; i < count * stride; i++)
                REQUIRE(numbers[i] == (i % stride ? 0 : i / stride), "element %d of a vector of %d is wrong",
                        i, count);
        }
        MPI_Type_free(&spaced);
        tenon_free(numbers);
    }
    return plugin_is_chosen();
}

static bool check_order(void)
{
    enum { MESSAGES = 2000, LONGEST = 20000 };
    static int numbers[MESSAGES + LONGEST];
    static MPI_Request requests[MESSAGES];
    for (int i = 0; i < MESSAGES && rank == 0; i++)
        numbers[i] = i;
    for (int i = 0; i < MESSAGES; i++) {
        if (rank == 0) {
            MPI_Isend(&numbers[i], i % 50 ? 1 : LONGEST, MPI_INT, 1, i % 3, WORLD, &requests[i]);
            continue;
        }
        MPI_Status status;
        MPI_Recv(numbers, LONGEST, MPI_INT, i % 2 ? 0 : MPI_ANY_SOURCE, i % 5 ? MPI_ANY_TAG : i % 3, WORLD,
                 &status);
        REQUIRE(numbers[0] == i, "message %d arrived in place of message %d", numbers[0], i);
        REQUIRE(status.MPI_SOURCE == 0 && status.MPI_TAG == i % 3, "message %d has source %d and tag %d", i,
                status.MPI_SOURCE, status.MPI_TAG);
    }
    if (rank == 0)
        MPI_Waitall(MESSAGES, requests, MPI_STATUSES_IGNORE);
    return plugin_is_chosen();
}

static bool check_matching(void)
{
    MPI_Comm comms[2] = {WORLD};
    MPI_Comm_dup(WORLD, &comms[1]);
    int values[4] = {0, 1, 2, 3};
    MPI_Request requests[4];
    for (int i = 0; i < 4 && rank == 0; i++)
        MPI_Isend(&values[i], 1, MPI_INT, 1, i % 2, comms[i / 2], &requests[i]);
    MPI_Barrier(WORLD);
    for (int i = 3; i >= 0 && rank == 1; i--) {
        MPI_Recv(values, 1, MPI_INT, 0, i % 2, comms[i / 2], MPI_STATUS_IGNORE);
        REQUIRE(values[0] == i, "a receive took the message of another tag or communicator");
    }
    if (rank == 0)
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Comm_free(&comms[1]);
    return plugin_is_chosen();
}

static bool check_synchronous(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Issend(NULL, 0, MPI_BYTE, 1, 0, WORLD, &request);
    for (int round = 0; round < 10; round++) {
        MPI_Barrier(WORLD);
        int is_complete;
        MPI_Test(&request, &is_complete, MPI_STATUS_IGNORE);
        REQUIRE(rank == 1 || !is_complete, "a synchronous send completed before its receive was posted");
    }
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return plugin_is_chosen();
}

static bool check_truncation(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    char *buffer = tenon_alloc(LARGE);
    for (size_t i = 2; i < tenon_array_length(sizes); i++) {
        int room = sizes[i] / 2;
        pattern_fill(buffer, sizes[i], 1);
        if (rank == 0) {
            MPI_Send(buffer, sizes[i], MPI_BYTE, 1, 0, WORLD);
            continue;
        }
        pattern_fill(buffer + room, room, 2);
        int error_class;
        MPI_Error_class(MPI_Recv(buffer, room, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE), &error_class);
        REQUIRE(error_class == MPI_ERR_TRUNCATE, "%d bytes into %d gave no MPI_ERR_TRUNCATE", sizes[i], room);
        REQUIRE(pattern_holds(buffer + room, room, 2), "bytes past a buffer of %d were written", room);
    }
    tenon_free(buffer);
    return plugin_is_chosen();
}

static void receive_probed(char *buffer, int bytes)
{
    MPI_Status status;
    for (int again = 0; again < 2; again++) {
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        REQUIRE(status.MPI_SOURCE == 0 && status.MPI_TAG == 7 && count_of(&status) == bytes,
                "a probe reported source %d, tag %d and %d bytes, not 0, 7 and %d", status.MPI_SOURCE,
                status.MPI_TAG, count_of(&status), bytes);
    }
    MPI_Message message;
    MPI_Mprobe(0, 7, WORLD, &message, &status);
    int is_seen;
    MPI_Iprobe(0, 7, WORLD, &is_seen, &status);
    REQUIRE(!is_seen, "a message stayed visible after a matched probe took it");
    MPI_Mrecv(buffer, bytes, MPI_BYTE, &message, &status);
    REQUIRE(pattern_holds(buffer, bytes, bytes), "a probed message of %d bytes was changed", bytes);
}

static bool check_probe(void)
{
    char *buffer = tenon_alloc(LARGE);
    for (size_t i = 0; i < tenon_array_length(sizes); i++) {
        if (rank == 0) {
            pattern_fill(buffer, sizes[i], sizes[i]);
            MPI_Send(buffer, sizes[i], MPI_BYTE, 1, 7, WORLD);
        } else {
            receive_probed(buffer, sizes[i]);
        }
        MPI_Barrier(WORLD);
    }
    tenon_free(buffer);
    return plugin_is_chosen();
}

static bool check_cancel(void)
{
    int value = 0;
    MPI_Request request;
    if (rank == 0)
        MPI_Issend(&value, 1, MPI_INT, 1, 1, WORLD, &request);
    else
        MPI_Irecv(&value, 1, MPI_INT, 0, 2, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Status status;
    MPI_Wait(&request, &status);
    int is_cancelled;
    MPI_Test_cancelled(&status, &is_cancelled);
    REQUIRE(is_cancelled, "an unmatched %s was not cancelled", rank == 0 ? "send" : "receive");

    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Send(&(int){9}, 1, MPI_INT, 1, 2, WORLD);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, &status);
        REQUIRE(value == 9, "a cancelled message was received");
    }
    return plugin_is_chosen();
}

static const contract contracts[] = {
    {"data", 2, check_data, "messages of every size arrive intact, from another rank and from the same"},
    {"datatypes", 2, check_datatypes, "the two sides may use different datatypes, and gaps stay untouched"},
    {"order", 2, check_order, "messages from one rank match in the order sent, and the status names them"},
    {"matching", 2, check_matching, "a message matches only its tag, its communicator and its lane"},
    {"synchronous", 2, check_synchronous, "a synchronous send completes only once it is matched"},
    {"truncation", 2, check_truncation,
     "a message longer than the buffer is an error, and does not overrun it"},
    {"probe", 2, check_probe, "a probe describes a message and leaves it; a matched probe takes it"},
    {"cancel", 2, check_cancel, "an unmatched send or receive can be cancelled, and then matches nothing"},
    {0},
};

const suite pml_suite = {"pml", true, contracts};
