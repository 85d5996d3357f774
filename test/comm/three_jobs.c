// Two spawned jobs, which have never met, are joined by MPI_Intercomm_create through their parent.
// run: -n 2
#include "check.h"

static void check_members(MPI_Comm inter, int own_value, int remote_sum)
{
    int sum = 0;
    MPI_Allreduce(&own_value, &sum, 1, MPI_INT, MPI_SUM, inter);
    CHECK_EQUAL(sum, remote_sum);

    MPI_Comm all;
    MPI_Intercomm_merge(inter, own_value == 100, &all);
    int values[6];
    int copies[6] = {own_value, own_value, own_value, own_value, own_value, own_value};
    MPI_Alltoall(copies, 1, MPI_INT, values, 1, MPI_INT, all);
    for (int rank = 0; rank < 6; rank++)
        CHECK_EQUAL(values[rank], ((int[]){1, 10, 100})[rank / 2]);
    MPI_Comm_disconnect(&all);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm to_first = MPI_COMM_NULL;
    MPI_Comm to_second = MPI_COMM_NULL;
    int value = argc == 1 ? 1 : (int)strtol(argv[1], NULL, 10);
    if (value == 1) {
        MPI_Comm_spawn(argv[0], (char *[]){"10", NULL}, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &to_first,
                       MPI_ERRCODES_IGNORE);
        MPI_Comm_spawn(argv[0], (char *[]){"100", NULL}, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &to_second,
                       MPI_ERRCODES_IGNORE);
    } else {
        MPI_Comm_get_parent(value == 10 ? &to_first : &to_second);
    }
    MPI_Comm local, inter;
    if (value == 100)
        MPI_Comm_dup(MPI_COMM_WORLD, &local);
    else
        MPI_Intercomm_merge(to_first, value == 10, &local);
    MPI_Intercomm_create(local, 0, to_second, 0, 5, &inter);
    check_members(inter, value, value == 100 ? 22 : 200);

    MPI_Comm *all[] = {&inter, &local, &to_first, &to_second};
    for (int i = 0; i < 4; i++) {
        if (*all[i] != MPI_COMM_NULL)
            MPI_Comm_disconnect(all[i]);
    }
    return MPI_Finalize();
}
