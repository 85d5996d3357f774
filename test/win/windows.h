/* Every way to make a window of ints, and to open an epoch on it. */
#pragma once

#include "check.h"

typedef enum flavor { ALLOCATE, CREATE, CREATE_POOLED, DYNAMIC, DYNAMIC_POOLED, FLAVORS } flavor;

enum { MOST_RANKS = 8 };

typedef struct window {
    MPI_Win win;
    flavor kind;
    int *memory;
    MPI_Aint bases[MOST_RANKS]; /* displacements are in bytes from these */
} window;

static int rank;
static int size;

static inline void start_mpi(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
}

/* The memory starts as zeros. */
static inline window open_window(flavor kind, MPI_Aint count)
{
    window made = {.kind = kind};
    MPI_Aint bytes = count * (MPI_Aint)sizeof(int);
    if (kind == ALLOCATE)
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &made.memory, &made.win);
    else if (kind == CREATE_POOLED || kind == DYNAMIC_POOLED)
        MPI_Alloc_mem(bytes, MPI_INFO_NULL, &made.memory);
    else if (bytes > 0)
        made.memory = malloc(bytes);
    if (bytes > 0)
        memset(made.memory, 0, bytes);
    if (kind == CREATE || kind == CREATE_POOLED)
        MPI_Win_create(made.memory, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &made.win);
    MPI_Aint base = 0;
    if (kind >= DYNAMIC) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &made.win);
        MPI_Win_attach(made.win, made.memory, bytes);
        MPI_Get_address(made.memory, &base);
    }
    MPI_Allgather(&base, 1, MPI_AINT, made.bases, 1, MPI_AINT, MPI_COMM_WORLD);
    return made;
}

static inline void close_window(window *made)
{
    CHECK_EQUAL(MPI_Win_free(&made->win), MPI_SUCCESS);
    CHECK(made->win == MPI_WIN_NULL);
    if (made->kind == CREATE_POOLED || made->kind == DYNAMIC_POOLED)
        MPI_Free_mem(made->memory);
    else if (made->kind != ALLOCATE)
        free(made->memory);
}

/* The displacement of an int. */
static inline MPI_Aint at(const window *made, int target, MPI_Aint index)
{
    return made->bases[target] + index * (MPI_Aint)sizeof(int);
}

typedef enum epoch_mode { FENCE, POST_START, LOCK, LOCK_ALL, MODES } epoch_mode;

static inline MPI_Group group_of(int member)
{
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &member, &group);
    MPI_Group_free(&world);
    return group;
}

/* Collective: each rank gets access to the next one. */
static inline void begin_epoch(const window *made, epoch_mode mode)
{
    MPI_Group previous = group_of((rank + size - 1) % size);
    MPI_Group next = group_of((rank + 1) % size);
    if (mode == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, made->win);
    } else if (mode == POST_START) {
        MPI_Win_post(previous, 0, made->win);
        MPI_Win_start(next, 0, made->win);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
        if (mode == LOCK)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, (rank + 1) % size, 0, made->win);
        else
            MPI_Win_lock_all(0, made->win);
    }
    MPI_Group_free(&previous);
    MPI_Group_free(&next);
}

/* Collective: afterwards each rank may read its own memory. */
static inline void end_epoch(const window *made, epoch_mode mode)
{
    if (mode == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, made->win);
    } else if (mode == POST_START) {
        MPI_Win_complete(made->win);
        MPI_Win_wait(made->win);
    } else {
        if (mode == LOCK)
            MPI_Win_unlock((rank + 1) % size, made->win);
        else
            MPI_Win_unlock_all(made->win);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}
