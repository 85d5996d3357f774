/* The timed loops in C. loops.F90 has the same ones. */
#include <mpi.h>

enum { WINDOW = 64 };

void latency_(const int *rank, const int *iterations)
{
    double value = 0;
    int peer = 1 - *rank;
    for (int i = 0; i < *iterations; i++) {
        if (peer == 1)
            MPI_Send(&value, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
        MPI_Recv(&value, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (peer == 0)
            MPI_Send(&value, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
    }
}

void rate_(const int *rank, const int *iterations)
{
    double values[WINDOW] = {0};
    MPI_Request requests[WINDOW];
    for (int i = 0; i < *iterations; i++) {
        for (int j = 0; j < WINDOW; j++) {
            if (*rank == 0)
                MPI_Isend(&values[j], 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, &requests[j]);
            else
                MPI_Irecv(&values[j], 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[j]);
        }
        MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
        if (*rank == 0)
            MPI_Recv(values, 0, MPI_DOUBLE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else
            MPI_Send(values, 0, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD);
    }
}

void allreduce_(const int *rank, const int *iterations)
{
    double value = *rank, sum;
    for (int i = 0; i < *iterations; i++)
        MPI_Allreduce(&value, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}
