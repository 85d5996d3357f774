// group: memory ranks=2 samples=1
// group: idle ranks=2 samples=1
// group: flood ranks=2 samples=1 peers=no
/* Memory and CPU use. The peers sit out the floods, which exhaust their memory or their context ids. */
#include "bench.h"

#include <time.h>
#include <unistd.h>

enum { SENDS = 10000000, COMMUNICATORS = 100000 };

static double private_memory(void)
{
    return bench_memory("RssAnon");
}

static double share_of_a_core_while_waiting(void)
{
    if (bench_rank == 0) {
        sleep(1);
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        return 0;
    }
    double start = bench_nanoseconds();
    clock_t used = clock();
    MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return 100 * ((double)(clock() - used) * 1e9 / CLOCKS_PER_SEC) / (bench_nanoseconds() - start);
}

/* The receiver is busy inside MPI, where it must keep draining its queues. */
static double peak_after_sends(void)
{
    long value = 0;
    double start = bench_nanoseconds();
    while (bench_rank == 1 && bench_nanoseconds() - start < 1e9) {
        int found;
        MPI_Iprobe(0, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
    for (int index = 0; index < SENDS; index++) {
        if (bench_rank == 0)
            MPI_Send(&value, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(&value, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    return bench_memory("VmHWM");
}

static double peak_with_communicators(void)
{
    static MPI_Comm comms[COMMUNICATORS];
    for (int index = 0; index < COMMUNICATORS; index++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[index]);
        MPI_Barrier(comms[index]);
    }
    for (int index = 0; index < COMMUNICATORS; index++)
        MPI_Comm_free(&comms[index]);
    return bench_memory("VmHWM");
}

void bench_cases(void)
{
    if (bench_group_is("memory")) {
        bench_measure(private_memory, "MiB", "private memory after initialisation");
    } else if (bench_group_is("idle")) {
        bench_measure(share_of_a_core_while_waiting, "%", "share of a core in a wait of 1 s");
    } else {
        bench_measure(peak_after_sends, "MiB", "peak memory, ten million sends to a busy rank");
        bench_measure(peak_with_communicators, "MiB", "peak memory, 100,000 used communicators");
    }
}
