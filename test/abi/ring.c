/* Exchanges with ranks that may be built for other ABIs, then prints the MPI libraries in its process. */
#include "check.h"

static void print_libraries(void)
{
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        if (strstr(line, "/libmpi") || strstr(line, "/libtenon.") || strstr(line, "/libopen-"))
            fputs(strchr(line, '/'), stdout);
    }
    fclose(maps);
}

int main(int argc, char **argv)
{
    int rank, size, sum, previous;
    MPI_Status status;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK_EQUAL(size, atoi(argv[1]));

    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 4, &previous, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 MPI_COMM_WORLD, &status);
    CHECK(previous == (rank + size - 1) % size && status.MPI_SOURCE == previous && status.MPI_TAG == 4);
    sum = rank;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQUAL(sum, size * (size - 1) / 2);

    print_libraries();
    return MPI_Finalize();
}
