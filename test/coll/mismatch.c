/* Rank 1 makes the mistake that the argument names. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request request;
    int rank;
    MPI_Comm_rank(world, &rank);
    const char *mistake = rank == 1 ? argv[1] : "none";
    int in[4] = {0};
    int out[12];

    if (strcmp(mistake, "call") == 0) {
        MPI_Barrier(world);
    } else if (strcmp(mistake, "form") == 0) {
        MPI_Ibcast(in, 1, MPI_INT, 0, world, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Bcast(in, 1, strcmp(mistake, "type") == 0 ? MPI_FLOAT : MPI_INT, strcmp(mistake, "root") == 0 ? 2 : 0,
              world);
    MPI_Iallreduce(in, out, 1, MPI_INT, strcmp(mistake, "op") == 0 ? MPI_MAX : MPI_SUM, world, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Gatherv(in, strcmp(mistake, "count") == 0 ? 1 : 2, MPI_INT, out, (int[]){2, 2, 2}, (int[]){0, 2, 4},
                MPI_INT, 0, world);

    /* Neither is a mistake. */
    MPI_Bcast(in, rank == 0 ? 1 : 2, rank == 0 ? MPI_2INT : MPI_INT, 0, world);
    MPI_Bcast(in, rank == 0 ? 2 * (int)sizeof(int) : 2, rank == 0 ? MPI_PACKED : MPI_INT, 0, world);
    puts("done");
    MPI_Finalize();
    return 0;
}
