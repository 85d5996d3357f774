/* Commits the faults that its arguments name, on rank 0. With "correct" it commits none, on two ranks. */
// run: -n 2 --mca pml_memcheck_enable 1 -- correct
#include "check.h"

#define WORLD MPI_COMM_WORLD

enum { SMALL = 16, LARGE = 1 << 16 };

static int rank;

/* Receives into the gaps of each other's buffers, sends padded structures, and cancels. */
static void be_correct(int count)
{
    int *numbers = malloc(2 * count * sizeof(int));
    int *arrived = malloc(2 * count * sizeof(int));
    MPI_Datatype alternate;
    MPI_Type_vector(count / 16, 16, 32, MPI_INT, &alternate);
    MPI_Type_commit(&alternate);
    for (int i = 0; i < count; i++)
        numbers[i] = i;

    MPI_Request requests[4];
    for (int i = 0; i < 2; i++) {
        MPI_Irecv(arrived + 16 * i, 1, alternate, 1 - rank, i, WORLD, &requests[i]);
        MPI_Isend(numbers, count, MPI_INT, 1 - rank, i, WORLD, &requests[2 + i]);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 2 * count; i++)
        CHECK_EQUAL(arrived[i], i / 32 * 16 + i % 16);

    MPI_Irecv(numbers, count, MPI_INT, 1 - rank, 9, WORLD, requests);
    MPI_Cancel(requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(numbers, count, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(numbers, numbers + count, count, MPI_INT, MPI_SUM, WORLD);
    CHECK_EQUAL(numbers[2 * count - 1], 2 * (count - 1));

    int *fresh = malloc(count * sizeof(int));
    MPI_Bcast(rank == 0 ? numbers : fresh, count, MPI_INT, 0, WORLD);
    CHECK(rank == 0 || memcmp(fresh, numbers, count * sizeof(int)) == 0);

    struct {
        double value;
        int index;
    } padded[2];
    padded[0].value = padded[0].index = 3;
    MPI_Sendrecv(padded, 1, MPI_DOUBLE_INT, 1 - rank, 0, padded + 1, 1, MPI_DOUBLE_INT, 1 - rank, 0, WORLD,
                 MPI_STATUS_IGNORE);
    CHECK_EQUAL(padded[1].index, 3);

    MPI_Type_free(&alternate);
    free(numbers);
    free(arrived);
    free(fresh);
}

static void commit_fault(const char *fault, int *numbers)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    static int spare[2 * SMALL];
    if (strcmp(fault, "undefined") == 0) {
        int *unset = malloc(SMALL * sizeof(int));
        MPI_Sendrecv(unset, SMALL, MPI_INT, 0, 5, spare, SMALL, MPI_INT, 0, 5, WORLD, MPI_STATUS_IGNORE);
        free(unset);
    } else if (strcmp(fault, "short_send") == 0) {
        MPI_Sendrecv(numbers, SMALL + 1, MPI_INT, 0, 5, spare, SMALL + 1, MPI_INT, 0, 5, WORLD,
                     MPI_STATUS_IGNORE);
    } else if (strcmp(fault, "short_receive") == 0) {
        MPI_Sendrecv(spare, 1, MPI_INT, 0, 5, numbers, SMALL + 1, MPI_INT, 0, 5, WORLD, MPI_STATUS_IGNORE);
    } else if (strcmp(fault, "early_read") == 0) {
        MPI_Isend(spare, SMALL, MPI_INT, 0, 5, WORLD, &requests[0]);
        MPI_Irecv(numbers, SMALL, MPI_INT, 0, 5, WORLD, &requests[1]);
        spare[SMALL] = numbers[3];
    } else if (strcmp(fault, "changed") == 0) {
        MPI_Irecv(spare, SMALL, MPI_INT, 0, 5, WORLD, &requests[0]);
        MPI_Isend(numbers, SMALL, MPI_INT, 0, 5, WORLD, &requests[1]);
        numbers[3]++;
    } else if (strcmp(fault, "overlap") == 0) {
        for (int i = 0; i < 2; i++)
            MPI_Irecv(numbers + i, 2, MPI_INT, 0, 5 + i, WORLD, &requests[i]);
        for (int i = 0; i < 2; i++)
            MPI_Send(spare, 2, MPI_INT, 0, 5 + i, WORLD);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    if (strcmp(argv[1], "correct") == 0) {
        be_correct(SMALL);
        be_correct(LARGE);
    } else if (rank == 0) {
        int *numbers = calloc(SMALL, sizeof(int));
        for (int i = 1; i < argc; i++)
            commit_fault(argv[i], numbers);
        free(numbers);
    }
    MPI_Finalize();
    return 0;
}
