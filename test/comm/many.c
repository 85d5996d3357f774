// 100,000 live communicators, each of them used, take little memory.
// run: -n 2
// marks: uninstrumented
#include "check.h"

#include <sys/resource.h>

enum { COUNT = 100000, LIMIT_KIB = 256 * 1024 };

int main(void)
{
    static MPI_Comm comms[COUNT];
    MPI_Init(NULL, NULL);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < COUNT; i++) {
        if (i % 2)
            MPI_Comm_dup(comms[i / 2], &comms[i]);
        else
            MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comms[i]);
        int sum = 0;
        MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, comms[i]);
        CHECK_EQUAL(sum, 2 * i);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    CHECK(usage.ru_maxrss < LIMIT_KIB);
    for (int i = 0; i < COUNT; i++)
        MPI_Comm_free(&comms[i]);
    return MPI_Finalize();
}
