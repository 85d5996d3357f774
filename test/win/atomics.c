// Ranks contend for one target's memory, while rank 1 has none of its own.
// run: -n 2
// run: -n 4
// run: -n 3 --mca osc message
#include "windows.h"

enum { ROUNDS = 200, WIDE = 600 };

static void add_by_swapping(const window *made)
{
    int guess = 0;
    for (;;) {
        int next = guess + 1;
        int found;
        MPI_Compare_and_swap(&next, &guess, &found, MPI_INT, 0, at(made, 0, 0), made->win);
        MPI_Win_flush(0, made->win);
        if (found == guess)
            return;
        guess = found;
    }
}

static void mixed_kinds_on_one_location_are_atomic(const window *made)
{
    static int ones[WIDE];
    for (int i = 0; i < WIDE; i++)
        ones[i] = 1;
    MPI_Win_lock_all(0, made->win);
    for (int round = 0, last = -1; round < ROUNDS; round++) {
        int fetched;
        MPI_Accumulate(ones, 1, MPI_INT, 0, at(made, 0, 0), 1, MPI_INT, MPI_SUM, made->win);
        MPI_Accumulate(ones, WIDE, MPI_INT, 0, at(made, 0, 0), WIDE, MPI_INT, MPI_SUM, made->win);
        MPI_Fetch_and_op(ones, &fetched, MPI_INT, 0, at(made, 0, 0), MPI_SUM, made->win);
        MPI_Win_flush_local(0, made->win);
        CHECK(fetched >= last + 3);
        last = fetched;
        add_by_swapping(made);
    }
    MPI_Win_unlock_all(made->win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        CHECK_EQUAL(made->memory[0], 4 * ROUNDS * size);
        CHECK_EQUAL(made->memory[WIDE - 1], ROUNDS * size);
    }
}

static void small_and_large_accumulates_keep_their_order(const window *made)
{
    static int values[2][WIDE] = {{1}, {2}};
    int fetched[2];
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, made->win);
    for (int i = 0; i < 2; i++) {
        int first = i ? WIDE : 1;
        int second = i ? 1 : WIDE;
        MPI_Accumulate(values[0], first, MPI_INT, 0, at(made, 0, 0), first, MPI_INT, MPI_REPLACE, made->win);
        MPI_Accumulate(values[1], second, MPI_INT, 0, at(made, 0, 0), second, MPI_INT, MPI_REPLACE,
                       made->win);
        MPI_Fetch_and_op(NULL, &fetched[i], MPI_INT, 0, at(made, 0, 0), MPI_NO_OP, made->win);
    }
    MPI_Win_unlock(0, made->win);
    CHECK(fetched[0] == 2 && fetched[1] == 2);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Two cells rise together under the exclusive lock, so no reader may see them differ. */
static void locks_exclude_writers(const window *made)
{
    for (int round = 0; round < ROUNDS / 4; round++) {
        int cells[2];
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, made->win);
        for (int i = 0; i < 2; i++) {
            MPI_Get(&cells[i], 1, MPI_INT, 0, at(made, 0, 1 + i), 1, MPI_INT, made->win);
            MPI_Win_flush(0, made->win);
            cells[i]++;
            MPI_Put(&cells[i], 1, MPI_INT, 0, at(made, 0, 1 + i), 1, MPI_INT, made->win);
        }
        MPI_Win_unlock(0, made->win);
        MPI_Win_lock_all(0, made->win);
        MPI_Get(cells, 2, MPI_INT, 0, at(made, 0, 1), 2, MPI_INT, made->win);
        MPI_Win_unlock_all(made->win);
        CHECK_EQUAL(cells[0], cells[1]);
    }
    /* A rank that polls its own window under a lock must let the others in. */
    for (int seen = 0; rank == 0 && seen < ROUNDS / 4 * size;) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, made->win);
        seen = made->memory[2];
        MPI_Win_unlock(0, made->win);
    }
}

int main(void)
{
    start_mpi();
    for (flavor kind = 0; kind < FLAVORS; kind++) {
        window made = open_window(kind, rank == 1 ? 0 : WIDE);
        mixed_kinds_on_one_location_are_atomic(&made);
        small_and_large_accumulates_keep_their_order(&made);
        locks_exclude_writers(&made);
        close_window(&made);
    }
    return MPI_Finalize();
}
