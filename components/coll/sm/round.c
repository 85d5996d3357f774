/* Carries a round out, without ever waiting. */
#include "round.h"
#include "base/clock.h"
#include "channel.h"
#include "core/error/error.h"

#include <inttypes.h>

enum {
    /* A round keeps to a window at the start of the ring, to touch few pages. Lines that have left the
     * reader's cache are cheaper to write, so the window is wide unless many ranks' rings compete for that
     * cache. */
    ROUNDS_IN_WINDOW = 32,
    ROUNDS_IN_CROWDED_WINDOW = 4,
    SMALLEST_WINDOW = 128 << 10,
    COPY_BYTES = 64 << 10,
    SPINS_BEFORE_WAIT_LOOP = 32,
};

static TENON_COLD void note_mismatch(sm_round *round, int rank, int64_t sent, int64_t expected)
{
    if (!round->error) {
        round->error = tenon_error(TENON_ERR_TRUNCATE,
                                   "%" PRId64 " bytes came from rank %d where %" PRId64
                                   " were expected; the ranks' counts or types do not match",
                                   sent, rank, expected);
    }
}

static TENON_ALWAYS_INLINE bool has_piece(const sm_list *list, const sm_message *message)
{
    return list->offset == 0 || list->offset < message->length;
}

static TENON_ALWAYS_INLINE void end_level(const sm_round *round, sm_list *list)
{
    list->index = 0;
    list->offset += round->piece_bytes;
    list->is_done = list->offset >= list->longest;
}

static TENON_ALWAYS_INLINE sm_inlet *inlet_of(const sm_round *round, const sm_message *message)
{
    return &round->lane->members[message->rank].inlets[message->is_shared];
}

static TENON_ALWAYS_INLINE bool may_go_direct(const sm_round *round, const sm_message *message)
{
    return message->data.bytes >= coll_sm_settings.single_copy_from && !message->is_shared && !round->op &&
           !round->in_place && sm_data_is_plain(&message->data) &&
           atomic_load_explicit(&round->lane->segment->readers[message->rank].can_pull, memory_order_relaxed);
}

/* For a message that no cell holds. Returns false if there is no room yet. */
static TENON_ALWAYS_INLINE bool place_piece(sm_round *round, sm_message *message, int64_t offset,
                                            sm_cell *cell, uint32_t *position)
{
    sm_lane *lane = round->lane;
    int64_t bytes = tenon_min(message->data.bytes - offset, round->piece_bytes);
    uint64_t address = 0;
    int block = SM_NO_BLOCK;
    if (offset == 0 && may_go_direct(round, message)) {
        address = (uintptr_t)sm_data_address(&message->data, 0);
        message->length = 0;
        message->is_direct = true;
        round->direct_sends++;
    } else if (lane->held_count > 0 && !message->is_shared) {
        block = lane->held_blocks[--lane->held_count];
        sm_data_pack(&message->data, offset, bytes, sm_block_address(lane, block));
    } else {
        int64_t rounds = lane->is_crowded ? ROUNDS_IN_CROWDED_WINDOW : ROUNDS_IN_WINDOW;
        int64_t window = tenon_max(SMALLEST_WINDOW, rounds * round->sent_bytes);
        if (!sm_ring_reserve(lane, bytes, window, position))
            return false;
        sm_data_pack(&message->data, offset, bytes, lane->ring + (*position & (lane->ring_bytes - 1)));
    }
    /* The reader is polling this line, so all stores to it come together at the end. */
    cell->address = address;
    cell->block = block;
    return true;
}

static TENON_ALWAYS_INLINE bool send_piece(sm_round *round, sm_message *message, int64_t offset)
{
    sm_lane *lane = round->lane;
    sm_cell *cell = sm_outlet_next(lane, message->rank);
    if (tenon_unlikely(!cell))
        return false;
    int64_t bytes = message->data.bytes;
    uint32_t position = lane->head;
    message->length = bytes;
    message->is_direct = false;
    if ((uint64_t)bytes <= SM_CELL_BYTES)
        sm_data_pack(&message->data, 0, bytes, cell->data);
    else if (!place_piece(round, message, offset, cell, &position))
        return false;
    sm_outlet_publish(lane, message->rank, cell, bytes, position);
    return true;
}

/* This and the functions like it return whether they did anything. */
static TENON_ALWAYS_INLINE bool send_level(sm_round *round)
{
    sm_list *list = &round->sends;
    for (int first = list->index; list->index < list->count; list->index++) {
        sm_message *message = &list->messages[list->index];
        if (has_piece(list, message) && !send_piece(round, message, list->offset))
            return list->index > first;
        list->longest = tenon_max(list->longest, message->length);
    }
    end_level(round, list);
    return true;
}

/* The sender's length decides how many cells there are, so that a mismatch leaves the lane in step. */
static TENON_ALWAYS_INLINE void learn_length(sm_round *round, sm_message *message, const sm_cell *cell)
{
    message->length = sm_cell_is_direct(cell) ? 0 : cell->message_bytes;
    round->receives.longest = tenon_max(round->receives.longest, message->length);
    int64_t room = message->data.bytes;
    if (tenon_unlikely(round->op ? cell->message_bytes != room : cell->message_bytes > room))
        note_mismatch(round, message->rank, cell->message_bytes, room);
}

static TENON_ALWAYS_INLINE bool store_piece(sm_round *round, sm_message *message, int64_t offset)
{
    sm_inlet *inlet = inlet_of(round, message);
    const sm_cell *cell = sm_inlet_peek(inlet);
    if (!cell)
        return false;
    if (offset == 0)
        learn_length(round, message, cell);
    if (tenon_unlikely(sm_cell_is_direct(cell))) {
        if (!round->is_fetching)
            coll_sm_fetch_begin(round, cell);
        if (!coll_sm_fetch_is_done(round, cell))
            return false;
    } else {
        int64_t end = tenon_min(tenon_min(message->length, message->data.bytes), offset + round->piece_bytes);
        if (end > offset)
            sm_round_store(round, &message->data, offset, end - offset,
                           sm_inlet_piece(round->lane, inlet, cell));
    }
    sm_inlet_take(round->lane, inlet);
    return true;
}

static TENON_ALWAYS_INLINE bool store_level(sm_round *round)
{
    sm_list *list = &round->receives;
    for (int first = list->index; list->index < list->count; list->index++) {
        sm_message *message = &list->messages[list->index];
        if (has_piece(list, message) && !store_piece(round, message, list->offset))
            return list->index > first;
    }
    end_level(round, list);
    return true;
}

/* All the level's cells are here. */
static TENON_ALWAYS_INLINE void fold_pieces(sm_round *round, int64_t bytes)
{
    const sm_list *list = &round->receives;
    if (tenon_likely(!round->error && bytes > 0)) {
        const char *operands[SM_MOST_RANKS];
        int own_place = round->own_place < 0 ? list->count : round->own_place;
        for (int index = 0; index < list->count; index++) {
            const sm_inlet *inlet = inlet_of(round, &list->messages[index]);
            operands[index + (index >= own_place)] = sm_inlet_piece(round->lane, inlet, sm_inlet_peek(inlet));
        }
        coll_sm_fold(round, operands, list->count + (round->own_place >= 0), bytes);
    }
    for (int index = 0; index < list->count; index++) {
        if (has_piece(list, &list->messages[index]))
            sm_inlet_take(round->lane, inlet_of(round, &list->messages[index]));
    }
}

static TENON_ALWAYS_INLINE bool fold_level(sm_round *round)
{
    sm_list *list = &round->receives;
    for (; list->index < list->count; list->index++) {
        sm_message *message = &list->messages[list->index];
        if (!has_piece(list, message))
            continue;
        const sm_cell *cell = sm_inlet_peek(inlet_of(round, message));
        if (!cell)
            return false;
        if (list->offset == 0)
            learn_length(round, message, cell);
    }
    fold_pieces(round, tenon_min(list->longest - list->offset, round->piece_bytes));
    end_level(round, list);
    return true;
}

static TENON_ALWAYS_INLINE bool receive_level(sm_round *round)
{
    if (round->in_place && !round->sends.is_done && round->sends.offset <= round->receives.offset)
        return false;
    return round->op ? fold_level(round) : store_level(round);
}

static TENON_NOINLINE void copy_piece(sm_round *round)
{
    const mca_coll_data *to = &round->copy_to;
    const mca_coll_data *from = &round->copy_from;
    int64_t offset = round->copied;
    int64_t bytes = tenon_min(from->bytes - offset, COPY_BYTES);
    if (tenon_unlikely(from->bytes > to->bytes)) {
        note_mismatch(round, round->lane->rank, from->bytes, to->bytes);
    } else if (sm_data_is_plain(from)) {
        sm_round_store(round, to, offset, bytes, sm_data_address(from, offset));
    } else if (sm_data_is_plain(to)) {
        sm_data_pack(from, offset, bytes, sm_data_address(to, offset));
    } else {
        char packed[4096];
        bytes = tenon_min(bytes, sizeof packed);
        sm_data_pack(from, offset, bytes, packed);
        sm_data_unpack(to, offset, bytes, packed);
    }
    round->copied += bytes;
}

static TENON_ALWAYS_INLINE bool copy_some(sm_round *round)
{
    if (round->copied == round->copy_from.bytes)
        return false;
    copy_piece(round);
    return true;
}

/* A direct message's buffer is in use until its cell has been taken. */
static TENON_NOINLINE bool settle_direct_sends(sm_round *round)
{
    int before = round->direct_sends;
    for (int index = 0; index < round->sends.count; index++) {
        sm_message *message = &round->sends.messages[index];
        if (!message->is_direct)
            continue;
        sm_outlet_refresh(round->lane, message->rank);
        const sm_outlet *outlet = &round->lane->outlets[message->rank];
        if (outlet->known_taken == outlet->sent) {
            message->is_direct = false;
            round->direct_sends--;
        }
    }
    return round->direct_sends < before;
}

/* Pushing comes before pulling, since what this rank has just written is in its own cache. */
static TENON_NOINLINE bool serve_direct_messages(sm_round *round)
{
    if (round->direct_sends > 0 && round->sends.offset > 0 &&
        (coll_sm_push(round) || (round->sends.is_done && settle_direct_sends(round))))
        return true;
    const sm_list *list = &round->receives;
    return round->is_fetching &&
           coll_sm_pull(round, sm_inlet_peek(inlet_of(round, &list->messages[list->index])));
}

static TENON_NOINLINE int advance_by_levels(sm_round *round)
{
    for (int state = MCA_COLL_PENDING;; state = MCA_COLL_MOVED) {
        bool moved = !round->sends.is_done && send_level(round);
        moved |= !round->receives.is_done && receive_level(round);
        /* The local copy fills the time that would be spent waiting. */
        moved = moved || copy_some(round);
        if (tenon_unlikely(!moved && (round->direct_sends > 0 || round->is_fetching)))
            moved = serve_direct_messages(round);
        if (round->sends.is_done && round->receives.is_done && round->copied == round->copy_from.bytes &&
            round->direct_sends == 0)
            return round->error;
        if (!moved)
            return state;
    }
}

/* A short cut for the commonest rounds, which have one level and nothing outside their cells. */
static TENON_ALWAYS_INLINE int advance_short(sm_round *round, int patience)
{
    sm_lane *lane = round->lane;
    for (sm_list *list = &round->sends; list->index < list->count; list->index++) {
        const sm_message *message = &list->messages[list->index];
        sm_cell *cell = sm_outlet_next(lane, message->rank);
        if (tenon_unlikely(!cell))
            return MCA_COLL_PENDING;
        sm_data_pack(&message->data, 0, message->data.bytes, cell->data);
        sm_outlet_publish(lane, message->rank, cell, message->data.bytes, lane->head);
    }
    copy_some(round);
    sm_list *list = &round->receives;
    for (; list->index < list->count; list->index++) {
        const sm_message *message = &list->messages[list->index];
        sm_inlet *inlet = inlet_of(round, message);
        const sm_cell *cell;
        while (!(cell = sm_inlet_peek(inlet))) {
            if (patience-- == 0)
                return MCA_COLL_PENDING;
            tenon_pause();
        }
        if (tenon_unlikely(cell->message_bytes != message->data.bytes)) {
            round->is_short = false;
            return advance_by_levels(round);
        }
        if (!round->op) {
            sm_data_unpack(&message->data, 0, message->data.bytes, cell->data);
            sm_inlet_take(lane, inlet);
        }
    }
    if (round->op && list->count > 0)
        fold_pieces(round, list->messages[0].data.bytes);
    return round->error;
}

static TENON_ALWAYS_INLINE int advance(sm_round *round, int patience)
{
    sm_lane *lane = round->lane;
    if (tenon_unlikely(round->ticket != lane->tickets_served))
        return MCA_COLL_PENDING;
    int state = round->is_short ? advance_short(round, patience) : advance_by_levels(round);
    if (state >= 0)
        lane->tickets_served++;
    return state;
}

static TENON_ALWAYS_INLINE void rewind_list(sm_list *list)
{
    list->index = 0;
    list->offset = 0;
    list->longest = 0;
    list->is_done = list->count == 0;
}

static TENON_ALWAYS_INLINE void start(sm_round *round)
{
    round->ticket = round->lane->tickets_issued++;
    round->is_short = round->largest <= SM_CELL_BYTES;
    round->error = TENON_SUCCESS;
    round->direct_sends = 0;
    round->copied = 0;
    round->is_fetching = false;
    rewind_list(&round->sends);
    rewind_list(&round->receives);
}

static int step(void *context, bool first)
{
    sm_round *round = context;
    if (first && round->is_persistent)
        start(round);
    return advance(round, 0);
}

void coll_sm_round_run(mca_coll_plan *plan, sm_round *round)
{
    if (!round->is_persistent)
        start(round);
    int state = MCA_COLL_PENDING;
    if (plan->mode == MCA_COLL_BLOCKING)
        state = advance(round, round->lane->is_crowded ? 0 : SPINS_BEFORE_WAIT_LOOP);
    if (state < 0)
        mca_coll_step(plan, step, round);
    else if (tenon_unlikely(state != TENON_SUCCESS) && !plan->error)
        plan->error = state;
}
