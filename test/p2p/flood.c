// run: -n 2
// marks: uninstrumented
/* A sender that runs far ahead of its receiver is slowed down, and does not fill the receiver's memory. */
#include "messages.h"

#include <sys/resource.h>

enum { SENDS = 10000000, LIMIT_KIB = 256 << 10 };

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* Inside MPI, so that it takes in all that the library lets the sender send. */
static void be_busy(double seconds)
{
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        CHECK(!is_waiting(MPI_ANY_SOURCE, 2));
}

int main(void)
{
    MPI_Init(NULL, NULL);
    join_ring();
    long before = peak_kib();
    for (long i = 0; i < SENDS; i++) {
        long value = i;
        if (rank == 0) {
            MPI_Send(&value, 1, MPI_LONG, 1, 1, MPI_COMM_WORLD);
            continue;
        }
        if (i == 0)
            be_busy(0.6);
        MPI_Recv(&value, 1, MPI_LONG, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, i);
    }
    CHECK(peak_kib() - before < LIMIT_KIB);
    return MPI_Finalize();
}
