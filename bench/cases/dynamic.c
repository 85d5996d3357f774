// group: dynamic ranks=2
/* Spawning and connecting. */
#include "bench.h"

#include <limits.h>
#include <unistd.h>

enum { TRIPS = 50000 };

static char program[PATH_MAX];
static char port[MPI_MAX_PORT_NAME];

/* Returns the time one way. The first half warms up. */
static double ping_pong(MPI_Comm comm, int partner, bool serves, int trips)
{
    double word = 0;
    double start = 0;
    for (int trip = 0; trip < trips; trip++) {
        if (trip == trips / 2)
            start = bench_nanoseconds();
        if (serves)
            MPI_Send(&word, 1, MPI_DOUBLE, partner, 0, comm);
        MPI_Recv(&word, 1, MPI_DOUBLE, partner, 0, comm, MPI_STATUS_IGNORE);
        if (!serves)
            MPI_Send(&word, 1, MPI_DOUBLE, partner, 0, comm);
    }
    return (bench_nanoseconds() - start) / trips;
}

void bench_spawned(MPI_Comm parent)
{
    int trips = 0;
    MPI_Recv(&trips, 1, MPI_INT, 0, 0, parent, MPI_STATUS_IGNORE);
    ping_pong(parent, 0, false, trips);
    MPI_Comm_disconnect(&parent);
}

static double talk_to_new_child(int trips)
{
    if (bench_rank != 0)
        return 0;
    MPI_Comm child;
    MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &child, MPI_ERRCODES_IGNORE);
    MPI_Send(&trips, 1, MPI_INT, 0, 0, child);
    double latency = ping_pong(child, 0, true, trips);
    MPI_Comm_disconnect(&child);
    return latency;
}

static void spawns(long iterations)
{
    while (iterations--)
        talk_to_new_child(1);
}

static double latency_to_child(void)
{
    return talk_to_new_child(TRIPS);
}

static double latency_within_job(void)
{
    return ping_pong(MPI_COMM_WORLD, 1 - bench_rank, bench_rank == 0, TRIPS);
}

static void connections(long iterations)
{
    while (iterations--) {
        MPI_Comm inter;
        if (bench_rank == 0)
            MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter);
        else
            MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter);
        ping_pong(inter, 0, bench_rank == 0, 1);
        MPI_Comm_disconnect(&inter);
    }
}

void bench_cases(void)
{
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    if (bench_rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, MPI_COMM_WORLD);
    bench_time(connections, 1, "connect, exchange, disconnect");
    if (bench_rank == 0)
        MPI_Close_port(port);

    bench_time(spawns, 1, "spawn, exchange, disconnect");
    bench_measure(latency_to_child, "ns", "8 B latency to a child");
    bench_measure(latency_within_job, "ns", "8 B latency within the job");
}
