// group: threads ranks=2
/* Small messages under MPI_THREAD_MULTIPLE. Each thread talks to its twin on a communicator of its own. */
#include "bench.h"

#include <pthread.h>

enum { WINDOW = 64, MOST_THREADS = 2 };

const int bench_thread_level = MPI_THREAD_MULTIPLE;

static MPI_Comm comms[MOST_THREADS];
static int threads;
static long rounds;
static void (*pattern)(MPI_Comm comm);

static void ping_pong(MPI_Comm comm)
{
    double value = 0;
    for (int turn = 0; turn < 2; turn++) {
        if (turn == bench_rank)
            MPI_Send(&value, 1, MPI_DOUBLE, 1 - bench_rank, 0, comm);
        else
            MPI_Recv(&value, 1, MPI_DOUBLE, 1 - bench_rank, 0, comm, MPI_STATUS_IGNORE);
    }
}

static void stream(MPI_Comm comm)
{
    double values[WINDOW] = {0};
    MPI_Request requests[WINDOW];
    MPI_Status statuses[WINDOW];
    for (int index = 0; index < WINDOW; index++) {
        if (bench_rank == 0)
            MPI_Isend(&values[index], 1, MPI_DOUBLE, 1, 0, comm, &requests[index]);
        else
            MPI_Irecv(&values[index], 1, MPI_DOUBLE, 0, 0, comm, &requests[index]);
    }
    MPI_Waitall(WINDOW, requests, statuses);
    if (bench_rank == 1)
        MPI_Send(NULL, 0, MPI_BYTE, 0, 1, comm);
    else
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 1, comm, MPI_STATUS_IGNORE);
}

static void *repeat(void *comm)
{
    for (long round = 0; round < rounds; round++)
        pattern(*(MPI_Comm *)comm);
    return NULL;
}

static void in_threads(long iterations)
{
    pthread_t others[MOST_THREADS];
    rounds = iterations;
    for (int index = 1; index < threads; index++)
        pthread_create(&others[index], NULL, repeat, &comms[index]);
    repeat(&comms[0]);
    for (int index = 1; index < threads; index++)
        pthread_join(others[index], NULL);
}

void bench_cases(void)
{
    for (int index = 0; index < MOST_THREADS; index++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[index]);
    for (threads = 1; threads <= MOST_THREADS; threads++) {
        pattern = ping_pong;
        bench_time(in_threads, 2 * threads, "latency 8 B, threads: %d", threads);
        pattern = stream;
        bench_time(in_threads, WINDOW * threads, "stream 8 B, threads: %d", threads);
    }
    for (int index = 0; index < MOST_THREADS; index++)
        MPI_Comm_free(&comms[index]);
}
