/* Context ids. Each process counts its own upwards and never uses one twice, so a late message for a freed
 * communicator matches nothing, and an early one for a communicator yet to be made simply waits. */
#include "base/memory.h"
#include "base/message.h"
#include "core/coll/coll.h"
#include "core/comm/private.h"
#include "core/error/error.h"

enum { BLOCK_IDS = 1024, LARGEST_SHARE = 16 };

static uint64_t next_id = TENON_WORLD_CONTEXTS;

tenon_context_block tenon_context_reserve(void)
{
    if (next_id > TENON_FIRST_MIXED_CONTEXT - BLOCK_IDS)
        tenon_fatal("this process has used up its communicator ids");
    next_id += BLOCK_IDS;
    return (tenon_context_block){.first = next_id - BLOCK_IDS, .count = BLOCK_IDS};
}

tenon_context_table *tenon_context_table_create(const uint64_t *firsts, int size, uint64_t own)
{
    bool all_equal = true;
    for (int rank = 0; rank < size; rank++) {
        all_equal &= firsts[rank] == own;
        /* Catching up with the others makes the next agreement likely to need no table. */
        if (firsts[rank] >= next_id)
            next_id = (firsts[rank] / BLOCK_IDS + 1) * BLOCK_IDS;
    }
    if (all_equal)
        return NULL;
    tenon_context_table *table = tenon_alloc(sizeof *table + size * sizeof(int64_t));
    table->references = 1;
    for (int rank = 0; rank < size; rank++)
        table->offsets[rank] = (int64_t)(firsts[rank] - own);
    return table;
}

tenon_context_table *tenon_context_table_retain(tenon_context_table *table)
{
    if (table)
        table->references++;
    return table;
}

void tenon_context_table_release(tenon_context_table *table)
{
    if (table && --table->references == 0)
        tenon_free(table);
}

void tenon_context_block_release(tenon_context_block *block)
{
    tenon_context_table_release(block->local);
    tenon_context_table_release(block->remote);
    *block = (tenon_context_block){0};
}

int tenon_context_agreement_start(tenon_context_agreement *agreement, tenon_comm *comm, bool blocking)
{
    bool is_inter = tenon_comm_is_inter(comm);
    size_t count = (size_t)comm->size + (is_inter ? comm->peers->size : 0);
    *agreement = (tenon_context_agreement){.block = tenon_context_reserve(),
                                           .firsts = tenon_alloc_zeroed(count, sizeof(uint64_t))};
    mca_coll_mode mode = blocking ? MCA_COLL_BLOCKING : MCA_COLL_NONBLOCKING;
    tenon_type *type = tenon_type_predefined(TENON_UINT64_T);
    const uint64_t *own = &agreement->block.first;
    int error = tenon_allgather(own, 1, type, agreement->firsts, 1, type, is_inter ? comm->local : comm, mode,
                                &agreement->requests[0]);
    if (error || !is_inter)
        return error;
    return tenon_allgather(own, 1, type, agreement->firsts + comm->size, 1, type, comm, mode,
                           &agreement->requests[1]);
}

void tenon_context_agreement_finish(tenon_context_agreement *agreement, const tenon_comm *comm)
{
    tenon_context_block *block = &agreement->block;
    block->local = tenon_context_table_create(agreement->firsts, comm->size, block->first);
    if (tenon_comm_is_inter(comm))
        block->remote =
            tenon_context_table_create(agreement->firsts + comm->size, comm->peers->size, block->first);
    tenon_free(agreement->firsts);
}

int tenon_context_agree(tenon_comm *comm, tenon_context_block *block)
{
    tenon_context_agreement agreement;
    int error = tenon_context_agreement_start(&agreement, comm, true);
    tenon_context_agreement_finish(&agreement, comm);
    if (error)
        tenon_context_block_release(&agreement.block);
    *block = agreement.block;
    return error;
}

int tenon_context_take(tenon_comm *comm, tenon_context_block *share)
{
    tenon_context_block *spare = &comm->spare;
    if (!tenon_context_is_spare(comm)) {
        tenon_context_block_release(spare);
        int error = tenon_context_agree(comm, spare);
        if (error)
            return error;
    }
    /* A child gets some ids for children of its own, but most stay with the parent. */
    uint64_t count = tenon_max(TENON_CONTEXTS_PER_COMM, tenon_min((int64_t)spare->count / 3, LARGEST_SHARE));
    *share = (tenon_context_block){.first = spare->first,
                                   .count = count,
                                   .local = tenon_context_table_retain(spare->local),
                                   .remote = tenon_context_table_retain(spare->remote)};
    spare->first += count;
    spare->count -= count;
    return TENON_SUCCESS;
}

uint64_t tenon_context_mix(uint64_t seed, uint64_t value)
{
    /* The finaliser of SplitMix64. */
    uint64_t bits = seed * UINT64_C(0x9e3779b97f4a7c15) + value;
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return TENON_FIRST_MIXED_CONTEXT + (bits ^ bits >> 31) % TENON_FIRST_MIXED_CONTEXT;
}

uint64_t tenon_context_mix_name(uint64_t seed, int peer)
{
    tenon_name name = tenon_peer_name(peer);
    return tenon_context_mix(tenon_context_mix(seed, name.job), (uint64_t)name.rank);
}

uint64_t tenon_context_mix_text(uint64_t seed, const char *text)
{
    do
        seed = tenon_context_mix(seed, (unsigned char)*text);
    while (*text++);
    return seed;
}
