/* One collective call as one rank sees it: its buffers before the call, and what they must hold after. */
#pragma once

#include "check.h"

#include <stdbool.h>
#include <stdint.h>

/* In the order of the library's own list. */
typedef enum operation {
    ALLGATHER,
    ALLGATHERV,
    ALLREDUCE,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    BARRIER,
    BCAST,
    EXSCAN,
    GATHER,
    GATHERV,
    REDUCE,
    REDUCE_SCATTER,
    REDUCE_SCATTER_BLOCK,
    SCAN,
    SCATTER,
    SCATTERV,
    OPERATIONS
} operation;

/* What a datatype is made of: `words` unsigned ints, each `stride` words after the last. */
typedef struct shape {
    int words;
    int stride;
} shape;

typedef struct problem {
    operation what;
    int size;
    int root;
    int words; /* in a typical block */
    bool in_place;
    bool commutes;
    uint32_t *sums; /* for reductions; see problem_prepare */
} problem;

typedef struct side {
    shape form;
    int blocks;
    int *counts; /* in elements of the type */
    int *displacements;
    size_t length; /* in words, holes included */
    uint32_t *data;
} side;

#define UNTOUCHED 0xeeeeeeeeU
#define IS_ONE_OF(what, set) (((set) >> (what)) & 1)

enum {
    REDUCING = 1 << ALLREDUCE | 1 << EXSCAN | 1 << REDUCE | 1 << REDUCE_SCATTER | 1 << REDUCE_SCATTER_BLOCK |
               1 << SCAN,
    EXCHANGING = 1 << ALLTOALL | 1 << ALLTOALLV | 1 << ALLTOALLW,
    SENDING_BLOCKS =
        EXCHANGING | 1 << SCATTER | 1 << SCATTERV | 1 << REDUCE_SCATTER | 1 << REDUCE_SCATTER_BLOCK,
    RECEIVING_BLOCKS = EXCHANGING | 1 << ALLGATHER | 1 << ALLGATHERV | 1 << GATHER | 1 << GATHERV,
    ONLY_ROOT_SENDS = 1 << BCAST | 1 << SCATTER | 1 << SCATTERV,
    ONLY_ROOT_RECEIVES = 1 << GATHER | 1 << GATHERV | 1 << REDUCE,
    DISPLACED = 1 << ALLGATHERV | 1 << ALLTOALLV | 1 << ALLTOALLW | 1 << GATHERV | 1 << SCATTERV,
};

static inline uint32_t input_word(int rank, int block, int index)
{
    return ((uint32_t)rank * 2654435761U + (uint32_t)block * 40503U + (uint32_t)index * 2246822519U) |
           1U << 16;
}

/* Composes the maps x -> high * x + low, modulo 2^16. It is associative, and order matters. */
static inline uint32_t compose(uint32_t left, uint32_t right)
{
    return (left >> 16) * (right >> 16) << 16 | (((right >> 16) * left + right) & 0xffff);
}

/* The words that go from one rank to another. A third of the v forms' blocks are empty. */
static inline int words_between(const problem *task, int from, int to)
{
    switch (task->what) {
    case ALLGATHERV:
    case GATHERV:
        return task->words * ((from + 1) % 3);
    case SCATTERV:
    case REDUCE_SCATTER:
        return task->words * ((to + 1) % 3);
    case ALLTOALLV:
    case ALLTOALLW:
        return task->words * ((from * (task->in_place ? 1 : 2) + to + 1) % 3);
    default:
        return task->what == BARRIER ? 0 : task->words;
    }
}

/* Works out each rank's result of a reduction, which `sums` then holds at 2 * words for each. */
static inline void problem_prepare(problem *task)
{
    size_t row = 2 * (size_t)task->words;
    bool has_blocks = IS_ONE_OF(task->what, SENDING_BLOCKS);
    task->sums =
        IS_ONE_OF(task->what, REDUCING) ? calloc((size_t)task->size * row + 1, sizeof(uint32_t)) : NULL;
    for (int block = 0; task->sums && block < (has_blocks ? task->size : 1); block++) {
        for (int rank = 0; rank < task->size; rank++) {
            uint32_t *after = &task->sums[(size_t)(has_blocks ? block : rank) * row];
            const uint32_t *before = has_blocks || rank == 0 ? after : after - row;
            for (int i = 0; i < words_between(task, 0, block); i++) {
                uint32_t word = input_word(rank, block, i);
                after[i] = rank == 0 ? word : task->commutes ? before[i] + word : compose(before[i], word);
            }
        }
    }
}

static inline uint32_t *word_at(const side *buffer, int block, int index)
{
    return &buffer->data[((size_t)buffer->displacements[block] * buffer->form.words + index) *
                         buffer->form.stride];
}

/* Blocks with displacements lie backwards, with gaps. */
static inline side side_create(const problem *task, int rank, shape form, bool sends)
{
    bool has_blocks = IS_ONE_OF(task->what, sends ? SENDING_BLOCKS : RECEIVING_BLOCKS);
    bool is_used = rank == task->root || !IS_ONE_OF(task->what, sends ? ONLY_ROOT_SENDS : ONLY_ROOT_RECEIVES);
    bool is_displaced = has_blocks && IS_ONE_OF(task->what, DISPLACED);
    side buffer = {.form = form, .blocks = !is_used ? 0 : has_blocks ? task->size : 1};
    buffer.counts = calloc((size_t)buffer.blocks + 1, sizeof(int));
    buffer.displacements = calloc((size_t)buffer.blocks + 1, sizeof(int));
    int end = 0;
    for (int i = 0; i < buffer.blocks; i++) {
        int block = is_displaced ? buffer.blocks - 1 - i : i;
        buffer.counts[block] =
            (sends ? words_between(task, rank, block) : words_between(task, block, rank)) / form.words;
        buffer.displacements[block] = end + is_displaced;
        end = buffer.displacements[block] + buffer.counts[block];
    }
    buffer.length = (size_t)end * form.words * form.stride + 1;
    buffer.data = malloc(buffer.length * sizeof(uint32_t));
    memset(buffer.data, 0xee, buffer.length * sizeof(uint32_t));
    return buffer;
}

static inline void side_free(side *buffer)
{
    free(buffer->counts);
    free(buffer->displacements);
    free(buffer->data);
}

static inline void fill_block(const side *buffer, int block, int rank, int input_block)
{
    for (int i = 0; i < buffer->counts[block] * buffer->form.words; i++) {
        *word_at(buffer, block, i) = input_word(rank, input_block, i);
    }
}

typedef struct participant {
    int rank;
    bool in_place; /* then both sides have one shape */
    side send;
    side recv;
} participant;

/* In place, the data starts in the buffer that the result goes to. */
static inline void participant_fill(const problem *task, const participant *self)
{
    memset(self->recv.data, 0xee, self->recv.length * sizeof(uint32_t));
    for (int block = 0; block < self->send.blocks; block++) {
        fill_block(&self->send, block, self->rank, block);
    }
    if (self->in_place && IS_ONE_OF(task->what, EXCHANGING | REDUCING)) {
        for (int block = 0; block < self->recv.blocks; block++) {
            fill_block(&self->recv, block, self->rank, block);
        }
    } else if (self->in_place && IS_ONE_OF(task->what, RECEIVING_BLOCKS)) {
        fill_block(&self->recv, self->rank, self->rank, 0);
    }
}

static inline participant participant_create(const problem *task, int rank, shape send_form, shape recv_form)
{
    bool may_be_in_place = rank == task->root || !IS_ONE_OF(task->what, ONLY_ROOT_SENDS | ONLY_ROOT_RECEIVES);
    participant self = {.rank = rank, .in_place = task->in_place && may_be_in_place};
    self.send = side_create(task, rank, self.in_place ? recv_form : send_form, true);
    self.recv = side_create(task, rank, recv_form, false);
    participant_fill(task, &self);
    return self;
}

/* In place, a reduce-scatter leaves its result at the start of its input. */
static inline bool result_is_in_send(const problem *task, const participant *self)
{
    return self->in_place && (task->what == REDUCE_SCATTER || task->what == REDUCE_SCATTER_BLOCK);
}

static inline uint32_t output_word(const problem *task, int rank, int block, int index)
{
    if (task->sums) {
        int row =
            task->what == ALLREDUCE || task->what == REDUCE ? task->size - 1 : rank - (task->what == EXSCAN);
        return task->sums[(size_t)row * 2 * task->words + index];
    }
    int from = IS_ONE_OF(task->what, ONLY_ROOT_SENDS) ? task->root : block;
    return input_word(from, IS_ONE_OF(task->what, SENDING_BLOCKS) ? rank : 0, index);
}

/* Checks the result, and that the input and the holes are as they were. It spoils the receive buffer. */
static inline bool participant_is_right(const problem *task, const participant *self)
{
    bool is_right = true;
    side result = self->recv;
    result.data = result_is_in_send(task, self) ? self->send.data : result.data;
    bool gets_nothing = self->rank == task->root && IS_ONE_OF(task->what, ONLY_ROOT_SENDS) &&
                        (task->what == BCAST || self->in_place);
    for (int block = 0; !gets_nothing && block < result.blocks; block++) {
        for (int i = 0; i < result.counts[block] * result.form.words; i++) {
            is_right &= (task->what == EXSCAN && self->rank == 0) ||
                        *word_at(&result, block, i) == output_word(task, self->rank, block, i);
            *word_at(&self->recv, block, i) = UNTOUCHED;
        }
    }
    for (size_t i = 0; i < self->recv.length; i++) {
        is_right &= self->recv.data[i] == UNTOUCHED;
    }
    for (int block = 0; !result_is_in_send(task, self) && block < self->send.blocks; block++) {
        for (int i = 0; i < self->send.counts[block] * self->send.form.words; i++) {
            is_right &= *word_at(&self->send, block, i) == input_word(self->rank, block, i);
        }
    }
    return is_right;
}

static inline void participant_free(participant *self)
{
    side_free(&self->send);
    side_free(&self->recv);
}
