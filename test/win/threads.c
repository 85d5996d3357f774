// Threads share a window, each with a target of its own, while they also make communicators.
// run: -n 2
// run: -n 2 --mca osc message
// marks: threads
#include "windows.h"

#include <pthread.h>

enum { ROUNDS = 100 };

static window made;

static void *count_at(void *argument)
{
    int target = *(int *)argument;
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    for (int round = 0; round < ROUNDS; round++) {
        int value;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, made.win);
        MPI_Get(&value, 1, MPI_INT, target, at(&made, target, 0), 1, MPI_INT, made.win);
        MPI_Win_flush(target, made.win);
        value++;
        MPI_Put(&value, 1, MPI_INT, target, at(&made, target, 0), 1, MPI_INT, made.win);
        MPI_Win_unlock(target, made.win);

        MPI_Comm comm;
        MPI_Comm_create_group(MPI_COMM_WORLD, world, target, &comm);
        MPI_Allreduce(&target, &value, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQUAL(value, 2 * target);
        MPI_Comm_free(&comm);
    }
    MPI_Group_free(&world);
    return NULL;
}

int main(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    for (flavor kind = ALLOCATE; kind <= CREATE; kind++) {
        made = open_window(kind, 1);
        pthread_t other;
        CHECK_EQUAL(pthread_create(&other, NULL, count_at, (int[]){1}), 0);
        count_at((int[]){0});
        pthread_join(other, NULL);
        MPI_Win_fence(0, made.win);
        CHECK_EQUAL(made.memory[0], 2 * ROUNDS);
        close_window(&made);
    }
    return MPI_Finalize();
}
