/* One-way times of the bare mechanisms, with no matching, requests or checks. MPI only starts the two
 * processes. Each case takes the best mechanism for its size. */
#include "latency_sizes.h"

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

enum { CELLS = 64, CELL_BYTES = 56, BLOCK_BYTES = 128 * KIB, CHUNKS = 8, LARGEST_CHUNK = 64 * KIB };

typedef struct {
    _Alignas(128) atomic_long value;
} counter;

typedef struct {
    _Alignas(64) atomic_long stamp;
    char data[CELL_BYTES];
} cell;

/* Only its own rank writes a side. */
typedef struct {
    pid_t process;
    char *outgoing;
    char *incoming;
    counter handed, produced, consumed, met;
    cell cells[CELLS];
    _Alignas(4096) char ring[CHUNKS][LARGEST_CHUNK];
} side;

static side *mine;
static side *theirs;
static char *block;
static char *outgoing;
static char *incoming;
static long bytes;
static bool written;

static void await(atomic_long *word, long least)
{
    while (atomic_load_explicit(word, memory_order_acquire) < least)
        bench_pause();
}

static long current(counter *own)
{
    return atomic_load_explicit(&own->value, memory_order_relaxed);
}

static void raise_to(atomic_long *word, long value)
{
    atomic_store_explicit(word, value, memory_order_release);
}

/* Every cache line carries its own stamp. */
static void by_cells(bool sending)
{
    static long sent;
    static long received;
    long at = 0;
    do {
        if (sending) {
            cell *next = &mine->cells[++sent % CELLS];
            memcpy(next->data, outgoing + at, CELL_BYTES);
            raise_to(&next->stamp, sent);
        } else {
            cell *next = &theirs->cells[++received % CELLS];
            await(&next->stamp, received);
            memcpy(incoming + at, next->data, CELL_BYTES);
        }
        at += CELL_BYTES;
    } while (at < bytes);
}

/* The receiver answers in the block that it has just read. */
static void by_block(bool sending)
{
    static long turn;
    turn++;
    if (sending) {
        memcpy(block, outgoing, bytes);
        raise_to(&mine->handed.value, turn);
    } else {
        await(&theirs->handed.value, turn);
        memcpy(incoming, block, bytes);
    }
}

static void by_ring(bool sending)
{
    long chunk = bytes / 4 < LARGEST_CHUNK ? bytes / 4 : LARGEST_CHUNK;
    for (long at = 0; at < bytes; at += chunk) {
        long length = bytes - at < chunk ? bytes - at : chunk;
        counter *own = sending ? &mine->produced : &mine->consumed;
        long position = current(own);
        if (sending) {
            await(&theirs->consumed.value, position + 1 - CHUNKS);
            memcpy(mine->ring[position % CHUNKS], outgoing + at, length);
        } else {
            await(&theirs->produced.value, position + 1);
            memcpy(incoming + at, theirs->ring[position % CHUNKS], length);
        }
        raise_to(&own->value, position + 1);
    }
}

static void meet(void)
{
    static long meetings;
    raise_to(&mine->met.value, ++meetings);
    await(&theirs->met.value, meetings);
}

static bool copy_across(bool sending, long at, long length)
{
    struct iovec local = {(sending ? outgoing : incoming) + at, length};
    struct iovec remote = {(sending ? theirs->incoming : theirs->outgoing) + at, length};
    return (sending ? process_vm_writev : process_vm_readv)(theirs->process, &local, 1, &remote, 1, 0) ==
           length;
}

/* Each process has the kernel copy one half. */
static void by_kernel(bool sending)
{
    meet();
    copy_across(sending, bench_rank * (bytes / 2), bytes / 2);
    meet();
}

#define PING_PONG(mechanism)                                                                                 \
    static void ping_pong_##mechanism(long iterations)                                                       \
    {                                                                                                        \
        for (long turn = 0; turn < 2 * iterations; turn++) {                                                 \
            bool sending = turn % 2 == bench_rank;                                                           \
            if (sending && written)                                                                          \
                bench_write(outgoing, bytes);                                                                \
            by_##mechanism(sending);                                                                         \
        }                                                                                                    \
    }

PING_PONG(cells)
PING_PONG(block)
PING_PONG(ring)
PING_PONG(kernel)

void bench_cases(void)
{
    side *sides = bench_shared(2 * sizeof(side));
    mine = &sides[bench_rank];
    theirs = &sides[1 - bench_rank];
    block = bench_shared(BLOCK_BYTES);
    mine->outgoing = outgoing = bench_buffer(LARGEST_MESSAGE);
    mine->incoming = incoming = bench_buffer(LARGEST_MESSAGE);
    mine->process = getpid();
    meet();
    prctl(PR_SET_PTRACER, theirs->process);
    meet();
    int kernel_copies = copy_across(false, 0, 8);
    MPI_Allreduce(MPI_IN_PLACE, &kernel_copies, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);

    for (int index = 0; index < 2 * LENGTH(latency_sizes); index++) {
        bytes = latency_sizes[index / 2];
        written = index % 2;
        bench_body *bodies[5] = {0};
        int count = 0;
        if (bytes <= (long)CELLS * CELL_BYTES)
            bodies[count++] = ping_pong_cells;
        if (bytes <= BLOCK_BYTES)
            bodies[count++] = ping_pong_block;
        if (bytes > KIB)
            bodies[count++] = ping_pong_ring;
        if (bytes > 8L * KIB && kernel_copies)
            bodies[count++] = ping_pong_kernel;
        if (bytes > 0 || !written)
            bench_time_best(bodies, 2, LATENCY_NAME(bytes, written));
    }
}
