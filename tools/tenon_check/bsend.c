/* The contracts of framework/bsend/bsend.h, checked by calling the module's table. */
#include "framework/bsend/bsend.h"
#include "tools/tenon_check/contract.h"

#include <stdlib.h>

enum { MESSAGES = 64, LONGEST = 1000, CAPACITY = MESSAGES * (LONGEST + MCA_BSEND_MAX_OVERHEAD), GUARD = 67 };

static const mca_bsend_module *module;
static mca_bsend_buffer *buffer;

/* The user's buffer lies, unaligned, between two guards. */
static char memory[GUARD + CAPACITY + GUARD];

static struct {
    void *room;
    int64_t bytes;
} held[MESSAGES];

static bool attach(void *address, int64_t bytes)
{
    pattern_fill(memory, GUARD, 1);
    pattern_fill(memory + GUARD + CAPACITY, GUARD, 2);
    module = plugin->table;
    buffer = module->attach(address, bytes);
    return buffer != NULL;
}

static bool reserve(int slot, int64_t bytes)
{
    held[slot].room = module->reserve(buffer, bytes);
    held[slot].bytes = bytes;
    if (held[slot].room)
        pattern_fill(held[slot].room, bytes, slot);
    return held[slot].room != NULL;
}

static void release(int slot)
{
    if (!held[slot].room)
        return;
    REQUIRE(pattern_holds(held[slot].room, held[slot].bytes, slot),
            "a message was overwritten before its release");
    module->release(buffer, held[slot].room, held[slot].bytes);
    held[slot].room = NULL;
}

static void release_all(void)
{
    /* 37 and MESSAGES have no common factor, so this visits each slot, out of order. */
    for (int i = 0; i < MESSAGES; i++)
        release(i * 37 % MESSAGES);
}

static bool detach(void)
{
    release_all();
    module->detach(buffer);
    REQUIRE(pattern_holds(memory, GUARD, 1) && pattern_holds(memory + GUARD + CAPACITY, GUARD, 2),
            "memory outside the attached buffer was written");
    return true;
}

static void fill(void)
{
    for (int slot = 0; slot < MESSAGES; slot++)
        REQUIRE(reserve(slot, LONGEST), "a buffer sized for %d messages held only %d", MESSAGES, slot);
}

static bool check_capacity(void)
{
    if (!attach(memory + GUARD, CAPACITY))
        return false;
    fill();
    return detach();
}

static bool check_limit(void)
{
    if (!attach(memory + GUARD, CAPACITY))
        return false;
    REQUIRE(!module->reserve(buffer, CAPACITY + 1), "it gave room for a message larger than the buffer");
    fill();
    REQUIRE(!module->reserve(buffer, CAPACITY - MESSAGES * LONGEST + 1), "a full buffer gave more room");
    return detach();
}

static void churn(bool may_be_full)
{
    unsigned seed = 1;
    for (int step = 0; step < 20000; step++) {
        int slot = rand_r(&seed) % MESSAGES;
        release(slot);
        REQUIRE(reserve(slot, rand_r(&seed) % (LONGEST + 1)) || may_be_full,
                "an automatic buffer ran out of room");
    }
    release_all();
}

static bool check_reuse(void)
{
    if (!attach(memory + GUARD, CAPACITY))
        return false;
    churn(true);
    fill();
    return detach();
}

static bool check_automatic(void)
{
    if (!attach(MPI_BUFFER_AUTOMATIC, 0))
        return false;
    churn(false);
    REQUIRE(reserve(0, 16 << 20), "an automatic buffer had no room for 16 MiB");
    return detach();
}

static const contract contracts[] = {
    {"capacity", 0, check_capacity,
     "a buffer of any alignment holds its messages, at 96 bytes of overhead each"},
    {"limit", 0, check_limit, "a full buffer gives no room"},
    {"reuse", 0, check_reuse, "rooms never overlap, and those released in any order can all be used again"},
    {"automatic", 0, check_automatic, "an automatic buffer grows as needed"},
    {0},
};

const suite bsend_suite = {"bsend", true, contracts};
