/* Writing and reading cells. lane.h has the invariant. Counts and positions wrap, so only their differences
 * mean anything. */
#pragma once

#include "core/runtime/shared.h"
#include "lane.h"

static inline void sm_peer_wake(const sm_peer *peer)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (tenon_unlikely(atomic_load_explicit(peer->is_asleep, memory_order_seq_cst)))
        tenon_shared_wake(peer->index);
}

/* Learns how many of a channel's cells all its readers have taken. */
static inline void sm_outlet_refresh(sm_lane *lane, int channel)
{
    sm_outlet *outlet = &lane->outlets[channel];
    sm_reader *readers = lane->segment->readers;
    if (channel < lane->size) {
        outlet->known_taken = atomic_load_explicit(&readers[channel].taken[0], memory_order_acquire);
        return;
    }
    int64_t unread = 0;
    for (int rank = 0; rank < lane->size; rank++) {
        if (rank != lane->rank) {
            uint32_t taken = atomic_load_explicit(&readers[rank].taken[1], memory_order_acquire);
            unread = tenon_max(unread, outlet->sent - taken);
        }
    }
    outlet->known_taken = outlet->sent - (uint32_t)unread;
}

/* Returns the next cell to write, or NULL if the channel is full. */
static inline sm_cell *sm_outlet_next(sm_lane *lane, int channel)
{
    sm_outlet *outlet = &lane->outlets[channel];
    if (tenon_unlikely(outlet->sent - outlet->known_taken == SM_CELLS)) {
        sm_outlet_refresh(lane, channel);
        if (outlet->sent - outlet->known_taken == SM_CELLS)
            return NULL;
    }
    return &outlet->cells[outlet->sent % SM_CELLS];
}

static inline void sm_outlet_publish(sm_lane *lane, int channel, sm_cell *cell, int64_t message_bytes,
                                     uint32_t position)
{
    cell->position = position;
    cell->message_bytes = message_bytes;
    atomic_store_explicit(&cell->stamp, ++lane->outlets[channel].sent, memory_order_release);
    if (channel < lane->size) {
        sm_peer_wake(&lane->members[channel].peer);
        return;
    }
    for (int rank = 0; rank < lane->size; rank++)
        sm_peer_wake(&lane->members[rank].peer);
}

/* Moves the tail up to the oldest cell that is still unread. */
static inline void sm_ring_refresh(sm_lane *lane)
{
    int64_t in_use = 0;
    for (int channel = 0; channel <= lane->size; channel++) {
        sm_outlet *outlet = &lane->outlets[channel];
        if (outlet->known_taken != outlet->sent)
            sm_outlet_refresh(lane, channel);
        if (outlet->known_taken != outlet->sent)
            in_use = tenon_max(in_use, lane->head - outlet->cells[outlet->known_taken % SM_CELLS].position);
    }
    lane->known_tail = lane->head - (uint32_t)in_use;
}

/* Takes adjacent bytes within the ring's first `window`. Returns false if readers still need them. */
static inline bool sm_ring_reserve(sm_lane *lane, int64_t bytes, int64_t window, uint32_t *position)
{
    uint32_t length = (uint32_t)tenon_round_up(bytes, TENON_CACHE_LINE);
    uint32_t offset = lane->head & (lane->ring_bytes - 1);
    bool wraps = offset + length > tenon_min(window, lane->ring_bytes);
    uint32_t start = lane->head + (wraps ? lane->ring_bytes - offset : 0);
    if (tenon_unlikely(start + length - lane->known_tail > lane->ring_bytes)) {
        sm_ring_refresh(lane);
        if (start + length - lane->known_tail > lane->ring_bytes)
            return false;
    }
    lane->head = start + length;
    *position = start;
    return true;
}

/* Returns the next cell to read, or NULL if it has not come. */
static inline const sm_cell *sm_inlet_peek(const sm_inlet *inlet)
{
    const sm_cell *cell = &inlet->cells[inlet->taken % SM_CELLS];
    return atomic_load_explicit(&cell->stamp, memory_order_acquire) == inlet->taken + 1 ? cell : NULL;
}

static inline bool sm_cell_is_direct(const sm_cell *cell)
{
    return cell->message_bytes > SM_CELL_BYTES && cell->address;
}

static inline char *sm_block_address(const sm_lane *lane, unsigned block)
{
    return lane->members[block / SM_BLOCKS].blocks + block % SM_BLOCKS * lane->piece_bytes;
}

/* The piece that a cell carries, unless it is direct. */
static inline const char *sm_inlet_piece(const sm_lane *lane, const sm_inlet *inlet, const sm_cell *cell)
{
    if (cell->message_bytes <= SM_CELL_BYTES)
        return cell->data;
    if (cell->block != SM_NO_BLOCK)
        return sm_block_address(lane, cell->block);
    return inlet->ring + (cell->position & (lane->ring_bytes - 1));
}

static inline void sm_inlet_take(sm_lane *lane, sm_inlet *inlet)
{
    const sm_cell *cell = &inlet->cells[inlet->taken % SM_CELLS];
    if (cell->message_bytes > SM_CELL_BYTES && cell->block != SM_NO_BLOCK)
        lane->held_blocks[lane->held_count++] = cell->block;
    atomic_store_explicit(inlet->published, ++inlet->taken, memory_order_release);
    sm_peer_wake(&inlet->peer);
}
