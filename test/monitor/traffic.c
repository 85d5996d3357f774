/* Rank r sends r + 1 messages of 1000 bytes to the next rank, which rank 1 has to wait for. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    int size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    /* The monitor must name processes by their ranks in the job, not in this. */
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    int next = (rank + 1) % size;
    int previous = (rank + size - 1) % size;

    static int numbers[250];
    if (rank == 0)
        usleep(100000);
    for (int i = 0; i <= rank; i++)
        MPI_Send(numbers, 250, MPI_INT, size - 1 - next, 0, reversed);
    MPI_Send(numbers, 250, MPI_INT, MPI_PROC_NULL, 0, reversed);
    for (int i = 0; i <= previous; i++)
        MPI_Recv(numbers, 250, MPI_INT, size - 1 - previous, 0, reversed, MPI_STATUS_IGNORE);

    MPI_Comm_free(&reversed);
    MPI_Finalize();
    return 0;
}
