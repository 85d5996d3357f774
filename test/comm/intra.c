// run: -n 1
// run: -n 5
#include "traffic.h"

static int rank;
static int size;

static void split_orders_by_key_then_rank(MPI_Comm parent)
{
    MPI_Comm parts[3];
    MPI_Comm_split(parent, rank % 2, -rank, &parts[0]);
    CHECK_EQUAL(rank_in(parts[0]), (size - 1 - rank) / 2);
    MPI_Comm_split(parent, 2147483647, rank < 2, &parts[1]);
    CHECK_EQUAL(rank_in(parts[1]), size > 2 ? (rank + size - 2) % size : rank);
    MPI_Comm_split(parent, rank == 0 ? MPI_UNDEFINED : 0, 0, &parts[2]);
    CHECK_EQUAL(parts[2] == MPI_COMM_NULL, rank == 0);
    int result;
    MPI_Comm_compare(parent, parts[1], &result);
    CHECK_EQUAL(result, size > 2 ? MPI_SIMILAR : MPI_CONGRUENT);
    check_traffic_and_free(parts, rank == 0 ? 2 : 3);
}

static void each_rank_may_create_with_its_own_group(MPI_Comm parent)
{
    MPI_Group whole, part;
    MPI_Comm_group(parent, &whole);
    int last = rank + (size - 1 - rank) / 2 * 2;
    MPI_Group_range_incl(whole, 1, (int[][3]){{last, 0, last > 0 ? -2 : 1}}, &part);
    MPI_Comm comms[3];
    MPI_Comm_create(parent, part, &comms[0]);
    MPI_Comm_create_group(parent, part, 7, &comms[1]);
    MPI_Comm_create_group(parent, part, 7, &comms[2]);
    for (int i = 0; i < 3; i++)
        CHECK_EQUAL(rank_in(comms[i]), (last - rank) / 2);
    check_traffic_and_free(comms, 3);
    MPI_Comm_create(parent, MPI_GROUP_EMPTY, &comms[0]);
    CHECK(comms[0] == MPI_COMM_NULL);
    MPI_Group_free(&part);
    MPI_Group_free(&whole);
}

static void a_message_stays_with_its_communicator_even_once_freed(void)
{
    MPI_Comm old, fresh;
    MPI_Comm_dup(MPI_COMM_WORLD, &old);
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % size, 0, old);
    MPI_Probe(MPI_ANY_SOURCE, 0, old, MPI_STATUS_IGNORE);
    MPI_Request request;
    int value;
    MPI_Message message;
    MPI_Comm_dup(MPI_COMM_WORLD, &fresh);
    int found;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, fresh, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
    MPI_Mprobe(MPI_ANY_SOURCE, 0, old, &message, MPI_STATUS_IGNORE);
    MPI_Comm_free(&old);
    MPI_Imrecv(&value, 1, MPI_INT, &message, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, (rank + size - 1) % size);
    MPI_Comm_free(&fresh);
}

static void disconnect_waits_for_freed_requests_and_buffered_sends(void)
{
    enum { COUNT = 100000 };
    static int sent[COUNT], received[2][COUNT];
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
    sent[COUNT - 1] = 1 + rank;
    MPI_Request requests[3];
    MPI_Bsend(sent, COUNT, MPI_INT, (rank + 1) % size, 0, comm);
    MPI_Isend(sent, COUNT, MPI_INT, (rank + 1) % size, 1, comm, &requests[2]);
    for (int tag = 0; tag < 2; tag++)
        MPI_Irecv(received[tag], COUNT, MPI_INT, MPI_ANY_SOURCE, tag, comm, &requests[tag]);
    for (int i = 0; i < 3; i++)
        MPI_Request_free(&requests[i]);
    MPI_Comm_disconnect(&comm);
    CHECK(comm == MPI_COMM_NULL);
    for (int tag = 0; tag < 2; tag++)
        CHECK_EQUAL(received[tag][COUNT - 1], 1 + (rank + size - 1) % size);
}

static void check_hint(MPI_Comm comm, const char *key, const char *expected)
{
    MPI_Info info;
    char value[32];
    int found;
    MPI_Comm_get_info(comm, &info);
    MPI_Info_get_string(info, key, (int[]){sizeof value}, value, &found);
    CHECK_STRING(found ? value : "unset", expected);
    MPI_Info_free(&info);
}

static void names_and_hints_stay_with_one_communicator(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_no_any_tag", "true");
    MPI_Info_set(info, "mpi_assert_exact_length", "perhaps");
    MPI_Info_set(info, "unknown", "true");
    MPI_Comm first, second;
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &first);
    MPI_Info_free(&info);
    MPI_Comm_set_name(first, " halo %s  ");
    MPI_Comm_dup(first, &second);
    check_hint(first, "mpi_assert_no_any_tag", "true");
    check_hint(first, "mpi_assert_exact_length", "false");
    check_hint(first, "unknown", "unset");
    check_hint(second, "mpi_assert_no_any_tag", "false");

    char name[2 * MPI_MAX_OBJECT_NAME] = "";
    int length;
    MPI_Comm_get_name(first, name, &length);
    CHECK_STRING(name, " halo %s");
    MPI_Comm_get_name(second, name, &length);
    CHECK_EQUAL(length, 0);
    memset(name, 'x', sizeof name - 1);
    MPI_Comm_set_name(second, name);
    MPI_Comm_get_name(second, name, &length);
    CHECK_EQUAL(length, MPI_MAX_OBJECT_NAME - 1);
    MPI_Comm_get_name(MPI_COMM_SELF, name, &length);
    CHECK_STRING(name, "MPI_COMM_SELF");
    MPI_Comm_free(&first);
    MPI_Comm_free(&second);
}

static void bad_arguments_are_refused(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm comm = MPI_COMM_WORLD;
    int number;
    CHECK_CLASS(MPI_Comm_free(&comm), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_disconnect(&comm), MPI_ERR_COMM);
    comm = MPI_COMM_SELF;
    CHECK_CLASS(MPI_Comm_disconnect(&comm), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_split(MPI_COMM_WORLD, -5, 0, &comm), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Comm_split_type(MPI_COMM_WORLD, 12345, 0, MPI_INFO_NULL, &comm), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Comm_remote_size(MPI_COMM_WORLD, &number), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Intercomm_merge(MPI_COMM_WORLD, 0, &comm), MPI_ERR_COMM);
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    if (size > 1)
        CHECK_CLASS(MPI_Comm_create(MPI_COMM_SELF, world, &comm), MPI_ERR_GROUP);
    MPI_Group_free(&world);

    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm stale;
    CHECK_CLASS(MPI_Comm_split(comm, -5, 0, &stale), MPI_ERR_ARG);
    stale = comm;
    MPI_Comm_free(&comm);
    CHECK_CLASS(MPI_Comm_size(stale, &number), MPI_ERR_COMM);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Comm parents[2] = {MPI_COMM_WORLD};
    use_up_ids_unevenly();
    MPI_Comm_create_group(MPI_COMM_WORLD, world, 0, &parents[1]);
    for (int i = 0; i < 2; i++) {
        split_orders_by_key_then_rank(parents[i]);
        each_rank_may_create_with_its_own_group(parents[i]);
    }
    check_duplicates(parents[1]);
    a_message_stays_with_its_communicator_even_once_freed();
    disconnect_waits_for_freed_requests_and_buffered_sends();
    names_and_hints_stay_with_one_communicator();
    bad_arguments_are_refused();
    /* The last group and communicator are left for MPI_Finalize to free. */
    return MPI_Finalize();
}
