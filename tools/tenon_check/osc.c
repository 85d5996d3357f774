/* The contracts of framework/osc/osc.h, checked through MPI calls. Each rank targets the next. */
#include "tools/tenon_check/contract.h"

#include <string.h>

enum { RANKS = 3, BYTES = 300000, ROUNDS = 100 };

static MPI_Win win;
static char *memory;
static char local[BYTES];
static int next;
static int previous;

static void open_window(void)
{
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
    MPI_Win_allocate(BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    memset(memory, 0, BYTES);
    MPI_Win_unlock(rank, win);
    MPI_Barrier(MPI_COMM_WORLD);
}

static bool close_window(void)
{
    MPI_Win_free(&win);
    return plugin_is_chosen();
}

static bool check_fence(void)
{
    open_window();
    MPI_Win_fence(0, win);
    for (int bytes = 1; bytes < BYTES; bytes *= 8) {
        pattern_fill(local, bytes, rank);
        MPI_Put(local, bytes, MPI_BYTE, next, 3, bytes, MPI_BYTE, win);
        MPI_Win_fence(0, win);
        REQUIRE(pattern_holds(memory + 3, bytes, previous) && !memory[2] && !memory[3 + bytes],
                "a put of %d bytes left the window wrong", bytes);
        MPI_Get(local, bytes, MPI_BYTE, previous, 3, bytes, MPI_BYTE, win);
        MPI_Win_fence(0, win);
        REQUIRE(pattern_holds(local, bytes, next), "a get of %d bytes is wrong", bytes);
    }
    return close_window();
}

static bool check_active(void)
{
    open_window();
    MPI_Group world, origin, target;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &previous, &origin);
    MPI_Group_incl(world, 1, &next, &target);
    for (int round = 0; round < 10; round++) {
        pattern_fill(local, BYTES, rank + round);
        MPI_Win_post(origin, 0, win);
        MPI_Win_start(target, 0, win);
        MPI_Put(local, BYTES, MPI_BYTE, next, 0, BYTES, MPI_BYTE, win);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
        REQUIRE(pattern_holds(memory, BYTES, previous + round), "an epoch ended before its put had arrived");
    }
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
    MPI_Group_free(&world);
    return close_window();
}

static bool close_counted_window(const char *fault)
{
    MPI_Barrier(MPI_COMM_WORLD);
    int total;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    MPI_Get(&total, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_unlock(0, win);
    REQUIRE(total == size * ROUNDS, "%s: %d increments gave %d", fault, size * ROUNDS, total);
    return close_window();
}

static bool check_lock(void)
{
    open_window();
    for (int round = 0; round < ROUNDS; round++) {
        int count;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Get(&count, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_flush(0, win);
        count++;
        MPI_Put(&count, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_unlock(0, win);
    }
    return close_counted_window("an exclusive lock was shared");
}

static bool check_atomics(void)
{
    static const int one = 1;
    open_window();
    MPI_Win_lock_all(0, win);
    for (int round = 0, last = -1; round < ROUNDS / 2; round++) {
        int before;
        MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
        MPI_Fetch_and_op(&one, &before, MPI_INT, 0, 0, MPI_SUM, win);
        MPI_Win_flush_local(0, win);
        REQUIRE(before > last + 1, "one origin's accumulates were applied out of order");
        last = before;
    }
    MPI_Win_unlock_all(win);
    return close_counted_window("accumulates are not atomic");
}

static const contract contracts[] = {
    {"fence", RANKS, check_fence, "puts and gets move exactly their bytes, by the end of a fence"},
    {"active", RANKS, check_active, "an epoch of post and start ends only when its operations have"},
    {"lock", RANKS, check_lock, "an exclusive lock keeps others out, and unlocking completes its operations"},
    {"atomics", RANKS, check_atomics, "accumulates are atomic, and those of one origin apply in order"},
    {0},
};

const suite osc_suite = {"osc", false, contracts};
