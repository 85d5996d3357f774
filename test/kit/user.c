/* A program that gives a component of each framework some work. */
#include "check.h"

enum { COUNT = 50000 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    int size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    static int numbers[COUNT];
    for (int i = 0; i < COUNT && rank == 0; i++)
        numbers[i] = i;
    MPI_Bcast(numbers, COUNT, MPI_INT, 0, MPI_COMM_WORLD);

    static char buffer[2 * sizeof numbers];
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Bsend(numbers, COUNT, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
    memset(numbers, 0, sizeof numbers);
    MPI_Recv(numbers, COUNT, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(numbers[i], i);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});

    /* Names are shared among a user's jobs, and several of these may run at once. */
    char service[32];
    snprintf(service, sizeof service, "ocean/model/%d", (int)getpid());
    MPI_Bcast(service, sizeof service, MPI_CHAR, 0, MPI_COMM_WORLD);
    char port[MPI_MAX_PORT_NAME];
    if (rank == 0)
        MPI_Publish_name(service, MPI_INFO_NULL, "some:port");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Lookup_name(service, MPI_INFO_NULL, port);
    CHECK_STRING(port, "some:port");
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Unpublish_name(service, MPI_INFO_NULL, port);

    MPI_Finalize();
    return 0;
}
