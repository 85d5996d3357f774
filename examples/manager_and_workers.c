/* A manager spawns workers and hands each a new range of numbers whenever it reports a result.
 *
 *     mpicc manager_and_workers.c -o pool && ./pool 3
 *
 * It needs no mpiexec, and also runs as `mpiexec -n 1 ./pool 3`. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { LIMIT = 100000, RANGE = 5000, TAG_RANGE = 0, TAG_STOP = 1 };

static int count_primes(int first)
{
    int count = 0;
    for (int number = first; number < first + RANGE; number++) {
        int divisor = 2;
        while (divisor * divisor <= number && number % divisor != 0)
            divisor++;
        count += number >= 2 && divisor * divisor > number;
    }
    return count;
}

static void work(MPI_Comm manager)
{
    for (int count = 0;;) {
        int first;
        MPI_Status status;
        MPI_Sendrecv(&count, 1, MPI_INT, 0, 0, &first, 1, MPI_INT, 0, MPI_ANY_TAG, manager, &status);
        if (status.MPI_TAG == TAG_STOP)
            break;
        count = count_primes(first);
    }
    MPI_Comm_disconnect(&manager);
}

static void manage(const char *program, int worker_count)
{
    MPI_Comm workers;
    MPI_Comm_spawn(program, MPI_ARGV_NULL, worker_count, MPI_INFO_NULL, 0, MPI_COMM_SELF, &workers,
                   MPI_ERRCODES_IGNORE);
    int total = 0;
    for (int first = 0, busy = worker_count; busy > 0; first += RANGE) {
        int count;
        MPI_Status status;
        MPI_Recv(&count, 1, MPI_INT, MPI_ANY_SOURCE, 0, workers, &status);
        total += count;
        MPI_Send(&first, 1, MPI_INT, status.MPI_SOURCE, first < LIMIT ? TAG_RANGE : TAG_STOP, workers);
        busy -= first >= LIMIT;
    }
    MPI_Comm_disconnect(&workers);
    printf("%d workers found %d primes below %d\n", worker_count, total, LIMIT);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm manager;
    MPI_Comm_get_parent(&manager);
    if (manager == MPI_COMM_NULL)
        manage(argv[0], argc > 1 ? (int)strtol(argv[1], NULL, 10) : 2);
    else
        work(manager);
    MPI_Finalize();
    return 0;
}
