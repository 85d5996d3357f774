/* A round is the one mechanism behind every operation here: messages out, messages in, and a local copy. What
 * comes in is either stored, or folded with this rank's own operand.
 *
 * Both sides work level by level: the first piece of each message in order, then the second of each, and so
 * on. A level always fits in the lane, so every rank can send a level once the earlier ones have been read.
 */
#pragma once

#include "base/copy.h"
#include "core/op/op.h"
#include "framework/constants.h"
#include "lane.h"

#pragma GCC visibility push(hidden)

typedef struct sm_message {
    mca_coll_data data;
    /* The length that travels in pieces, as the sender has it. It is 0 for a direct message. */
    int64_t length;
    int rank;
    bool is_shared; /* it is on the sender's channel to everyone */
    bool is_direct; /* a send that the receiver fetches from this process's memory */
} sm_message;

typedef struct sm_list {
    sm_message *messages;
    int count;
    /* The next piece is this one's, at this offset. */
    int index;
    int64_t offset;
    int64_t longest;
    bool is_done;
} sm_list;

typedef struct sm_round {
    sm_lane *lane;
    uint32_t ticket;
    bool is_persistent;
    bool in_place; /* the results overwrite what is sent */
    bool is_short; /* it expects everything to fit in cells */
    int error;
    int direct_sends;
    int64_t piece_bytes;
    int64_t largest; /* of its messages and its copy */
    int64_t sent_bytes;
    int64_t stored_bytes;
    sm_list sends;
    sm_list receives;

    mca_coll_data copy_to;
    mca_coll_data copy_from;
    int64_t copied;

    /* With an operation, each receive's data is the result. The operands are the receives in order, with
     * `own` before the one at `own_place`, unless that is negative. */
    const tenon_op *op;
    tenon_op_kernel *kernel; /* NULL unless the type is a plain array of numbers */
    mca_coll_data own;
    int own_place;

    /* The direct message that the receives have stopped at. */
    bool is_fetching;
    int64_t fetched;

    sm_message storage[];
} sm_round;

static TENON_ALWAYS_INLINE size_t sm_round_bytes(int messages)
{
    return sizeof(sm_round) + messages * sizeof(sm_message);
}

/* As a destination. */
enum { SM_EVERYONE = INT32_MAX };

/* Starts to describe a round of at most so many messages. */
static TENON_ALWAYS_INLINE sm_round *sm_round_begin(mca_coll_plan *plan, sm_lane *lane, int sends,
                                                    int receives)
{
    sm_round *round = plan->mode == MCA_COLL_BLOCKING
                          ? lane->blocking_round
                          : mca_coll_scratch(plan, (int64_t)sm_round_bytes(sends + receives));
    round->lane = lane;
    round->is_persistent = plan->mode == MCA_COLL_PERSISTENT;
    round->in_place = false;
    round->piece_bytes = lane->piece_bytes;
    round->largest = 0;
    round->sent_bytes = 0;
    round->stored_bytes = 0;
    round->sends.messages = round->storage;
    round->sends.count = 0;
    round->receives.messages = round->storage + sends;
    round->receives.count = 0;
    round->copy_from.bytes = 0;
    round->op = NULL;
    return round;
}

/* Field by field, which keeps the source in registers. */
static TENON_ALWAYS_INLINE void sm_data_assign(mca_coll_data *to, mca_coll_data from)
{
    to->base = from.base;
    to->type = from.type;
    to->offset = from.offset;
    to->bytes = from.bytes;
}

static TENON_ALWAYS_INLINE void sm_list_add(sm_list *list, mca_coll_data data, int rank, bool is_shared)
{
    sm_message *message = &list->messages[list->count++];
    sm_data_assign(&message->data, data);
    message->length = 0;
    message->rank = rank;
    message->is_shared = is_shared;
    message->is_direct = false;
}

/* Between two ranks, everyone's channel is not used: only the other one allows direct messages. */
static TENON_ALWAYS_INLINE void sm_round_send(sm_round *round, mca_coll_data data, int to)
{
    const sm_lane *lane = round->lane;
    if (to == SM_EVERYONE)
        to = lane->size == 2 ? 1 - lane->rank : lane->size;
    sm_list_add(&round->sends, data, to, to == lane->size);
    round->largest = tenon_max(round->largest, data.bytes);
    round->sent_bytes += data.bytes;
}

static TENON_ALWAYS_INLINE void sm_round_receive(sm_round *round, mca_coll_data data, int from,
                                                 bool sent_to_everyone)
{
    sm_list_add(&round->receives, data, from, sent_to_everyone && round->lane->size > 2);
    round->largest = tenon_max(round->largest, data.bytes);
    round->stored_bytes = data.bytes + (round->op ? 0 : round->stored_bytes);
}

static TENON_ALWAYS_INLINE void sm_round_copy(sm_round *round, mca_coll_data to, mca_coll_data from)
{
    if (to.base != from.base || to.type != from.type || to.offset != from.offset) {
        sm_data_assign(&round->copy_to, to);
        sm_data_assign(&round->copy_from, from);
        round->largest = tenon_max(round->largest, from.bytes);
        round->stored_bytes += from.bytes;
    }
}

/* Rounds down to whole numbers, or pairs of them. */
int64_t coll_sm_whole_elements(const tenon_type *type, int64_t bytes);

/* Every rank of a reduction calls this, even one that only sends, since it decides where pieces end. */
static TENON_ALWAYS_INLINE void sm_round_fold(sm_round *round, const tenon_op *op, mca_coll_data own,
                                              int own_place)
{
    round->op = op;
    sm_data_assign(&round->own, own);
    round->own_place = own_place;
    round->kernel = own.type->contiguous ? tenon_op_find_kernel(op, own.type) : NULL;
    /* Pieces are whole cache lines, and so whole numbers. */
    if (tenon_unlikely(!round->kernel))
        round->piece_bytes = coll_sm_whole_elements(own.type, round->piece_bytes);
}

/* Runs the round, or records it as a step of the plan. */
void coll_sm_round_run(mca_coll_plan *plan, sm_round *round);

/* The functions of each operation. */
typedef void sm_operation(mca_coll_plan *plan, const mca_coll_call *call, sm_lane *lane);
extern sm_operation *const coll_sm_operations[MCA_COLL_OPERATIONS];

/* The rest is shared by the files that carry a round out. */

static TENON_ALWAYS_INLINE bool sm_data_is_plain(const mca_coll_data *data)
{
    return !data->type || data->type->contiguous;
}

static TENON_ALWAYS_INLINE char *sm_data_address(const mca_coll_data *plain, int64_t offset)
{
    return tenon_address_add(plain->base, plain->offset + offset + (plain->type ? plain->type->true_lb : 0));
}

static TENON_ALWAYS_INLINE void sm_data_pack(const mca_coll_data *data, int64_t offset, int64_t bytes,
                                             char *packed)
{
    if (tenon_likely(sm_data_is_plain(data)))
        tenon_copy(packed, sm_data_address(data, offset), (size_t)bytes);
    else if (bytes > 0)
        tenon_type_pack(data->type, data->base, data->offset + offset, bytes, packed);
}

static TENON_ALWAYS_INLINE void sm_data_unpack(const mca_coll_data *data, int64_t offset, int64_t bytes,
                                               const char *packed)
{
    if (tenon_likely(sm_data_is_plain(data)))
        tenon_copy(sm_data_address(data, offset), packed, (size_t)bytes);
    else if (bytes > 0)
        tenon_type_unpack(data->type, data->base, data->offset + offset, bytes, packed);
}

/* Copies past the caches. The second orders such stores before later ones. */
void coll_sm_stream(char *to, const char *from, int64_t bytes);
void coll_sm_stream_end(void);

static TENON_ALWAYS_INLINE bool sm_round_streams(const sm_round *round)
{
    return tenon_unlikely(round->stored_bytes >= coll_sm_settings.streaming_from) && !round->in_place;
}

/* Unpacks a part of the round's result. */
static TENON_ALWAYS_INLINE void sm_round_store(const sm_round *round, const mca_coll_data *data,
                                               int64_t offset, int64_t bytes, const char *packed)
{
    if (sm_round_streams(round) && sm_data_is_plain(data)) {
        coll_sm_stream(sm_data_address(data, offset), packed, bytes);
        coll_sm_stream_end();
    } else {
        sm_data_unpack(data, offset, bytes, packed);
    }
}

/* Folds the current level, whose operands are all here, into the result. `operands` has a gap for `own`. */
void coll_sm_fold(const sm_round *round, const char **operands, int count, int64_t bytes);

/* Starts to fetch the direct message that the receives have reached. */
void coll_sm_fetch_begin(sm_round *round, const sm_cell *cell);
bool coll_sm_fetch_is_done(sm_round *round, const sm_cell *cell);

/* Each copies one chunk of a direct message, if it can: one that this rank receives, or sends. */
bool coll_sm_pull(sm_round *round, const sm_cell *cell);
bool coll_sm_push(sm_round *round);

#pragma GCC visibility pop
