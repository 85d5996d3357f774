/* Each rank greets the next one around a ring.
 *
 *     mpicc hello.c -o hello && mpiexec -n 2 ./hello */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    int size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    int greeter;
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &greeter, 1, MPI_INT, MPI_ANY_SOURCE, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    printf("Hello from rank %d of %d, greeted by rank %d\n", rank, size, greeter);

    MPI_Finalize();
    return 0;
}
