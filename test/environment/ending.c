// Ends badly: by MPI_Abort with the given code, or by initialising again.
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "again") == 0) {
        MPI_Finalize();
        return MPI_Init(NULL, NULL);
    }
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1) {
        printf("last words");
        MPI_Abort(MPI_COMM_WORLD, (int)strtol(argv[1], NULL, 10));
    }
    return MPI_Barrier(MPI_COMM_WORLD);
}
