/* What the tests of point-to-point communication share. */
#pragma once

#include "check.h"

/* Large enough to wait for its receive on every transport. */
enum { LARGE = 1 << 20 };

static int rank;
static int size;
/* In a ring, which is the process itself in a job of one. */
static int next;
static int previous;

static inline void join_ring(void)
{
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
}

/* The pattern's period is no power of two, so that a misplaced fragment shows. */
static inline unsigned char pattern_at(size_t offset, int seed)
{
    return (unsigned char)(offset + (offset >> 8) * 7 + (offset >> 16) * 13 + (size_t)seed * 31);
}

static inline void fill(void *buffer, size_t bytes, int seed)
{
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)buffer)[i] = pattern_at(i, seed);
}

static inline int holds(const void *buffer, size_t bytes, int seed)
{
    unsigned char differences = 0;
    for (size_t i = 0; i < bytes; i++)
        differences |= ((const unsigned char *)buffer)[i] ^ pattern_at(i, seed);
    return differences == 0;
}

static inline int count_of(const MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}

static inline int was_cancelled(const MPI_Status *status)
{
    int flag;
    MPI_Test_cancelled(status, &flag);
    return flag;
}

static inline int is_complete(MPI_Request request)
{
    int flag;
    MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
    return flag;
}

static inline int is_waiting(int source, int tag)
{
    int flag;
    MPI_Iprobe(source, tag, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    return flag;
}

/* Returns once `previous` has called it. All that it sent before has then arrived, or been announced. */
static inline void catch_up(void)
{
    enum { TAG = 30000 };
    MPI_Sendrecv(NULL, 0, MPI_BYTE, next, TAG, NULL, 0, MPI_BYTE, previous, TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

#define RUN(test) (test(), MPI_Barrier(MPI_COMM_WORLD))
