// run: -n 1
// run: -n 2
/* Point-to-point calls under MPI_THREAD_MULTIPLE. */
#include "messages.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 300, LONGEST = 100000 };

static void threads_exchange_on_their_own_tags(int thread)
{
    char *buffer = malloc(LONGEST);
    for (int round = 0; round < ROUNDS; round++) {
        int bytes = round % 20 ? round : LONGEST;
        fill(buffer, bytes, rank + thread + round);
        MPI_Sendrecv_replace(buffer, bytes, MPI_BYTE, next, thread, previous, thread, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        CHECK(holds(buffer, bytes, previous + thread + round));
    }
    free(buffer);
}

static atomic_int times_received[ROUNDS];

static void matched_probes_give_each_message_to_one_thread(int thread)
{
    int values[ROUNDS] = {0};
    if (thread == 0) {
        for (int length = 1; length < ROUNDS; length++)
            MPI_Ssend(values, length, MPI_INT, next, 1, MPI_COMM_WORLD);
        for (int i = 1; i < THREADS; i++)
            MPI_Send(values, 0, MPI_INT, next, 1, MPI_COMM_WORLD);
        return;
    }
    for (int length = 1; length > 0;) {
        MPI_Message message;
        MPI_Status status;
        MPI_Mprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &message, &status);
        length = count_of(&status, MPI_INT);
        MPI_Mrecv(values, length, MPI_INT, &message, MPI_STATUS_IGNORE);
        atomic_fetch_add_explicit(&times_received[length], 1, memory_order_relaxed);
    }
}

/* Each thread blocks, long enough to sleep, until the one before it has been served. */
static void a_blocked_thread_holds_up_no_other(int thread)
{
    if (thread == 0)
        usleep(30000);
    else
        MPI_Recv(NULL, 0, MPI_INT, previous, thread, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (thread + 1 < THREADS)
        MPI_Ssend(NULL, 0, MPI_INT, next, thread + 1, MPI_COMM_WORLD);
}

static void threads_share_the_attached_buffer(int thread)
{
    char *buffer = malloc(LONGEST);
    for (int round = 0; round < 20; round++) {
        fill(buffer, LONGEST, thread + round);
        MPI_Bsend(buffer, LONGEST, MPI_BYTE, next, thread, MPI_COMM_WORLD);
        memset(buffer, 0, LONGEST);
        MPI_Recv(buffer, LONGEST, MPI_BYTE, previous, thread, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(holds(buffer, LONGEST, thread + round));
        MPI_Buffer_flush();
    }
    free(buffer);
}

static MPI_Request shared_requests[2];

static int query_by_calling_mpi(void *state, MPI_Status *status)
{
    MPI_Sendrecv(NULL, 0, MPI_INT, 0, 3, state, 0, MPI_INT, 0, 3, MPI_COMM_SELF, status);
    return MPI_SUCCESS;
}

static int free_nothing(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel_nothing(void *state, int complete)
{
    (void)complete;
    return free_nothing(state);
}

static void another_thread_ends_a_wait(int thread)
{
    MPI_Request request = shared_requests[thread % 2];
    MPI_Status status;
    if (thread >= 2)
        usleep(30000);
    if (thread == 0) {
        MPI_Wait(&request, &status);
        CHECK_EQUAL(status.MPI_TAG, 3);
    } else if (thread == 1) {
        MPI_Wait(&request, &status);
        CHECK(was_cancelled(&status));
    } else if (thread == 2) {
        MPI_Grequest_complete(request);
    } else {
        MPI_Cancel(&request);
    }
}

static int partition_data[2][THREADS * ROUNDS];

static void threads_mark_their_own_partitions(int thread)
{
    for (int partition = thread; partition < THREADS * ROUNDS; partition += THREADS) {
        partition_data[0][partition] = partition + rank;
        MPI_Pready(partition, shared_requests[0]);
    }
    for (int arrived = 0; !arrived;)
        MPI_Parrived(shared_requests[1], thread, &arrived);
    for (int i = thread * ROUNDS; i < (thread + 1) * ROUNDS; i++)
        CHECK_EQUAL(partition_data[1][i], i + previous);
}

static void (*thread_body)(int thread);

static void *run_body(void *thread)
{
    thread_body((int)(size_t)thread);
    return NULL;
}

static void in_threads(void (*body)(int thread))
{
    pthread_t threads[THREADS];
    thread_body = body;
    for (size_t i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, run_body, (void *)i), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQUAL(provided, MPI_THREAD_MULTIPLE);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    join_ring();

    in_threads(threads_exchange_on_their_own_tags);
    in_threads(a_blocked_thread_holds_up_no_other);
    in_threads(threads_share_the_attached_buffer);

    in_threads(matched_probes_give_each_message_to_one_thread);
    for (int length = 1; length < ROUNDS; length++)
        CHECK_EQUAL(atomic_load_explicit(&times_received[length], memory_order_relaxed), 1);

    MPI_Grequest_start(query_by_calling_mpi, free_nothing, cancel_nothing, NULL, &shared_requests[0]);
    MPI_Irecv(NULL, 0, MPI_INT, previous, 77, MPI_COMM_WORLD, &shared_requests[1]);
    in_threads(another_thread_ends_a_wait);

    MPI_Psend_init(partition_data[0], THREADS * ROUNDS, 1, MPI_INT, next, 1, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &shared_requests[0]);
    MPI_Precv_init(partition_data[1], THREADS, ROUNDS, MPI_INT, previous, 1, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &shared_requests[1]);
    MPI_Startall(2, shared_requests);
    in_threads(threads_mark_their_own_partitions);
    MPI_Waitall(2, shared_requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&shared_requests[0]);
    MPI_Request_free(&shared_requests[1]);
    return MPI_Finalize();
}
