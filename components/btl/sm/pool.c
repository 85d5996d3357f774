/* The pool: a sparse memfd that grows by doubling.
 *
 * Every allocation is rounded up to a power of two. That wastes only addresses, since pages that are never
 * touched cost nothing, and a large block's pages go back to the system when it is freed. */
#include "base/map.h"
#include "base/memory.h"
#include "base/message.h"
#include "sm.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SMALLEST_ORDER = 7, KEPT_BYTES = 32 * 1024 };

typedef struct block {
    struct block *next_free;
    uint64_t offset;
    int order;
} block;

sm_pool sm_own_pool = {.descriptor = -1};

static uint64_t used_in_segment[SM_SEGMENTS];
static int last_segment;
static block *free_blocks[SM_SEGMENTS];
/* Every block ever made, by address. */
static tenon_map blocks;

static char *map_segment(int descriptor, int segment)
{
    size_t bytes = (size_t)1 << segment;
    char *base =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor, (off_t)bytes);
    return base == MAP_FAILED ? NULL : base;
}

char *sm_pool_map_segment(sm_pool *pool, int segment)
{
    pool->segments[segment] = map_segment(pool->descriptor, segment);
    if (!pool->segments[segment])
        tenon_fatal(
            "cannot map %zu MiB of a peer's shared memory: %m; is the address space limited (ulimit -v)?",
            (size_t)1 << (segment - 20));
    return pool->segments[segment];
}

void sm_pool_unmap(sm_pool *pool)
{
    for (int segment = SM_FIRST_SEGMENT; segment < SM_SEGMENTS; segment++) {
        if (pool->segments[segment])
            munmap(pool->segments[segment], (size_t)1 << segment);
    }
    if (pool->descriptor >= 0)
        close(pool->descriptor);
    *pool = (sm_pool){.descriptor = -1};
}

bool sm_pool_open(void)
{
    sm_own_pool.descriptor = memfd_create("tenon", MFD_CLOEXEC);
    return sm_own_pool.descriptor >= 0;
}

void sm_pool_close(void)
{
    for (size_t i = 0; i < blocks.capacity; i++)
        tenon_free(blocks.entries[i].value);
    tenon_map_clear(&blocks);
    memset(free_blocks, 0, sizeof free_blocks);
    memset(used_in_segment, 0, sizeof used_in_segment);
    last_segment = 0;
    sm_pool_unmap(&sm_own_pool);
}

static bool add_segment(int segment)
{
    if (segment > last_segment) {
        /* Growing past this limit would raise SIGXFSZ. */
        struct rlimit limit;
        uint64_t end = UINT64_C(2) << segment;
        if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || end > limit.rlim_cur ||
            ftruncate(sm_own_pool.descriptor, (off_t)end) != 0)
            return false;
        last_segment = segment;
    }
    sm_own_pool.segments[segment] = map_segment(sm_own_pool.descriptor, segment);
    return sm_own_pool.segments[segment];
}

static block *carve(int order)
{
    int64_t bytes = INT64_C(1) << order;
    for (int segment = (int)tenon_max(order, SM_FIRST_SEGMENT); segment < SM_SEGMENTS; segment++) {
        int64_t start = tenon_round_up((int64_t)used_in_segment[segment], tenon_min(bytes, getpagesize()));
        if (start + bytes > INT64_C(1) << segment)
            continue;
        if (!sm_own_pool.segments[segment] && !add_segment(segment))
            return NULL;
        used_in_segment[segment] = start + bytes;
        block *fresh = tenon_alloc(sizeof *fresh);
        *fresh = (block){.offset = (UINT64_C(1) << segment) + start, .order = order};
        tenon_map_add(&blocks, (uintptr_t)sm_own_pool.segments[segment] + start, 0)->value = fresh;
        return fresh;
    }
    return NULL;
}

void *sm_alloc(size_t bytes)
{
    /* A sparse file would promise any size, and the process would be killed on using it. */
    if (bytes > KEPT_BYTES && bytes / getpagesize() > (size_t)sysconf(_SC_PHYS_PAGES))
        return NULL;
    int order = SMALLEST_ORDER;
    while ((size_t)1 << order < bytes)
        order++;
    if (order >= SM_SEGMENTS)
        return NULL;

    block *taken = free_blocks[order];
    if (taken)
        free_blocks[order] = taken->next_free;
    else
        taken = carve(order);
    return taken ? sm_pool_address(&sm_own_pool, taken->offset) : NULL;
}

void sm_free(void *memory)
{
    block *freed = tenon_map_find(&blocks, (uintptr_t)memory, 0)->value;
    size_t bytes = (size_t)1 << freed->order;
    if (bytes <= KEPT_BYTES || fallocate(sm_own_pool.descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                         (off_t)freed->offset, (off_t)bytes) != 0)
        memset(memory, 0, bytes);
    freed->next_free = free_blocks[freed->order];
    free_blocks[freed->order] = freed;
}

bool sm_locate(const void *memory, size_t bytes, uint64_t *offset)
{
    for (int segment = SM_FIRST_SEGMENT; segment <= last_segment; segment++) {
        uint64_t size = UINT64_C(1) << segment;
        uint64_t within = (uintptr_t)memory - (uintptr_t)sm_own_pool.segments[segment];
        if (sm_own_pool.segments[segment] && within < size && bytes <= size - within) {
            *offset = size + within;
            return true;
        }
    }
    return false;
}
