/* Tickets name pending requests on the wire: a slot, and a serial number against late or forged packets.
 *
 * A slot also has a claim, a counter in shared memory. An offer carries the counter's value. Whichever of
 * cancel and match moves it on from that value wins. The slot is not used again until one has, so the sender
 * always knows the value without reading it, and the line stays with the receiver. */
#include "base/memory.h"
#include "core/runtime/shared.h"
#include "match.h"

#include <stdatomic.h>

enum { CHUNK_SLOTS = 256 };

typedef _Atomic uint32_t claim_word;

typedef struct slot {
    tenon_request *request;
    const match_peer *peer;
    uint32_t serial;
    uint32_t next_free;
    /* The counter's value once the current offer, if it has a claim, is decided. */
    uint32_t claim_value;
    bool has_claim;
    bool is_send;
} slot;

typedef struct claim_chunk {
    claim_word *words;
    /* Zero if there is no shared memory. */
    uint64_t offset;
} claim_chunk;

static slot *slots;
static claim_chunk *claims;
static uint32_t slot_count;
static uint32_t first_free;

static TENON_COLD void grow(void)
{
    uint32_t count = slot_count ? 2 * slot_count : CHUNK_SLOTS;
    slots = tenon_resize(slots, count, sizeof *slots);
    claims = tenon_resize(claims, count / CHUNK_SLOTS, sizeof *claims);
    for (; slot_count < count; slot_count++) {
        slots[slot_count] = (slot){.serial = 1, .next_free = slot_count + 1};
        claims[slot_count / CHUNK_SLOTS] = (claim_chunk){0};
    }
}

uint64_t match_ticket_issue(tenon_request *request, const match_peer *peer, bool is_send)
{
    if (first_free == slot_count)
        grow();
    uint32_t index = first_free;
    slot *taken = &slots[index];
    first_free = taken->next_free;
    taken->request = request;
    taken->peer = peer;
    taken->is_send = is_send;
    taken->has_claim = false;
    return (uint64_t)taken->serial << 32 | index;
}

void match_ticket_return(uint64_t ticket)
{
    slot *returned = &slots[(uint32_t)ticket];
    returned->request = NULL;
    /* Never zero, so that no ticket is. */
    returned->serial = returned->serial == UINT32_MAX ? 1 : returned->serial + 1;
    returned->next_free = first_free;
    first_free = (uint32_t)ticket;
}

tenon_request *match_ticket_find(uint64_t ticket, const match_peer *peer, bool is_send)
{
    if ((uint32_t)ticket >= slot_count)
        return NULL;
    const slot *found = &slots[(uint32_t)ticket];
    return found->serial == ticket >> 32 && found->peer == peer && found->is_send == is_send ? found->request
                                                                                             : NULL;
}

void match_tickets_visit(const match_peer *peer,
                         void (*visit)(tenon_request *request, bool is_send, void *context), void *context)
{
    for (uint32_t i = 0; i < slot_count; i++) {
        if (slots[i].request && (!peer || slots[i].peer == peer))
            visit(slots[i].request, slots[i].is_send, context);
    }
}

static claim_word *own_word(uint32_t index)
{
    claim_chunk *chunk = &claims[index / CHUNK_SLOTS];
    if (tenon_unlikely(!chunk->words)) {
        size_t bytes = CHUNK_SLOTS * sizeof(claim_word);
        chunk->words = tenon_shared_alloc(bytes);
        if (chunk->words)
            tenon_shared_locate((void *)chunk->words, bytes, &chunk->offset);
        else
            chunk->words = tenon_alloc_zeroed(1, bytes);
    }
    return &chunk->words[index % CHUNK_SLOTS];
}

void match_claim_prepare(offer *offered, const match_peer *peer)
{
    uint32_t index = (uint32_t)offered->ticket;
    if (peer->index == tenon_peer_self()) {
        offered->claim = (uintptr_t)own_word(index);
    } else if (peer->shares_memory) {
        own_word(index);
        uint64_t offset = claims[index / CHUNK_SLOTS].offset;
        offered->claim = offset ? offset + index % CHUNK_SLOTS * sizeof(claim_word) : 0;
    }
    if (offered->claim) {
        slots[index].has_claim = true;
        offered->claim_value = slots[index].claim_value++;
    }
}

static bool advance(claim_word *word, uint32_t from)
{
    /* It decides one question and guards no data. */
    return atomic_compare_exchange_strong_explicit(word, &from, from + 1, memory_order_relaxed,
                                                   memory_order_relaxed);
}

bool match_claim_exists(uint64_t ticket)
{
    return slots[(uint32_t)ticket].has_claim;
}

bool match_claim_to_cancel(uint64_t ticket)
{
    const slot *offered = &slots[(uint32_t)ticket];
    return offered->has_claim && advance(own_word((uint32_t)ticket), offered->claim_value - 1);
}

static claim_word *word_of(const offer *offered, const match_peer *peer)
{
    if (peer->index == tenon_peer_self())
        return (claim_word *)(uintptr_t)offered->claim;
    if (!peer->shares_memory)
        match_refuse_packet(peer, "an offer that points into shared memory");
    return peer->btl->memory->map(peer->endpoint, offered->claim);
}

bool match_claim_to_match(const offer *offered, const match_peer *peer)
{
    return !offered->claim || advance(word_of(offered, peer), offered->claim_value);
}

bool match_claim_is_open(const offer *offered, const match_peer *peer)
{
    return !offered->claim ||
           atomic_load_explicit(word_of(offered, peer), memory_order_relaxed) == offered->claim_value;
}

void match_tickets_close(void)
{
    /* Shared claims stay: a peer may still hold an offer that was cancelled. */
    for (uint32_t i = 0; i < slot_count / CHUNK_SLOTS; i++) {
        if (!claims[i].offset)
            tenon_free((void *)claims[i].words);
    }
    tenon_free(claims);
    tenon_free(slots);
    claims = NULL;
    slots = NULL;
    slot_count = first_free = 0;
}
