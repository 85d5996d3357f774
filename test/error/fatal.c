/* Makes the mistake that its argument names, under the default handler. */
#include "check.h"

int main(int argc, char **argv)
{
    const char *mistake = argv[1];
    int number = 0;
    if (strcmp(mistake, "early") == 0)
        MPI_Comm_rank(MPI_COMM_WORLD, &number);
    MPI_Init(&argc, &argv);

    MPI_Comm copy, stale;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    stale = copy;
    MPI_Comm_free(&copy);
    if (strcmp(mistake, "stale") == 0)
        MPI_Barrier(stale);
    if (strcmp(mistake, "rank") == 0)
        MPI_Send(&number, 1, MPI_INT, 5, 0, MPI_COMM_WORLD);
    if (strcmp(mistake, "tag") == 0)
        MPI_Send(&number, 1, MPI_INT, MPI_PROC_NULL, -9, MPI_COMM_WORLD);
    if (strcmp(mistake, "abort") == 0) {
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ABORT);
        MPI_Add_error_code(MPI_ERR_IO, &number);
        MPI_Add_error_string(number, "the mesh is torn");
        MPI_Comm_call_errhandler(MPI_COMM_WORLD, number);
    }

    MPI_Finalize();
    if (strcmp(mistake, "late") == 0)
        MPI_Type_size(MPI_INT, &number);
    return 0;
}
