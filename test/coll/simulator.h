/* Plays the recorded plans of all ranks in one process. A message moves only once both its ends are posted,
 * so an algorithm that counts on buffering deadlocks. */
#pragma once

#include "check.h"
#include "core/coll/record.h"

#include <math.h>

/* The cost model, in microseconds: latency, the work of handling a message, and the time of one byte. */
static const double latency = 2;
static const double overhead = 0.2;
static const double per_byte = 1e-4;

typedef struct player {
    mca_coll_recording *plan;
    int64_t next;
    int waiting; /* messages of this round that have no partner yet */
    bool is_parked;
    int round;       /* the longest chain of rounds that has led here */
    int round_after; /* the same once this round ends */
    double clock;
    double clock_after;
    double sender_free;
    double receiver_free;
    int64_t sent;
    int64_t received;
} player;

typedef struct posted {
    const mca_coll_action *action;
    double time;
    int round;
    int next; /* in its queue, or among the free ones; 0 ends both */
} posted;

typedef struct simulator {
    int size;
    bool moves_data;
    player *players;
    int *runnable;
    int runnable_count;
} simulator;

typedef struct outcome {
    int rounds;
    int64_t bytes; /* the most that one rank sent or received */
    int64_t scratch_bytes;
    double microseconds;
} outcome;

enum { MAX_RANKS = 4096 };

/* The unmatched ends of messages, for each sender and receiver. */
static int queues[MAX_RANKS * MAX_RANKS];
static posted *posts;
static int post_count = 1;
static int post_capacity;
static int free_post;

static int new_post(posted post)
{
    int index = free_post;
    if (index) {
        free_post = posts[index].next;
    } else if ((index = post_count++) >= post_capacity) {
        post_capacity = 2 * post_count;
        posts = realloc(posts, sizeof *posts * (size_t)post_capacity);
    }
    posts[index] = post;
    return index;
}

static void settle(simulator *all, int rank)
{
    if (--all->players[rank].waiting == 0 && all->players[rank].is_parked) {
        all->runnable[all->runnable_count++] = rank;
    }
}

static void deliver(simulator *all, int from, posted send, int to, posted recv)
{
    int64_t bytes = send.action->message.data.bytes;
    CHECK_EQUAL(recv.action->message.data.bytes, bytes);
    if (all->moves_data) {
        mca_coll_data_copy(recv.action->message.data, send.action->message.data);
    }
    player *receiver = &all->players[to];
    receiver->receiver_free = fmax(fmax(send.time + latency, recv.time), receiver->receiver_free) + overhead +
                              (double)bytes * per_byte;
    receiver->clock_after = fmax(receiver->clock_after, receiver->receiver_free);
    receiver->round_after = (int)tenon_max(receiver->round_after, send.round + 1);
    receiver->received += bytes;
    settle(all, from);
    settle(all, to);
}

static void post_message(simulator *all, int rank, const mca_coll_action *action)
{
    player *self = &all->players[rank];
    bool sends = action->verb == MCA_COLL_VERB_SEND;
    int from = sends ? rank : action->message.rank;
    int to = sends ? action->message.rank : rank;
    CHECK(action->message.rank >= 0 && action->message.rank < all->size);
    posted mine = {action, self->clock, self->round, 0};
    self->waiting++;
    self->round_after = (int)tenon_max(self->round_after, self->round + 1);
    if (sends) {
        mine.time = fmax(self->clock, self->sender_free);
        self->sender_free = mine.time + overhead + (double)action->message.data.bytes * per_byte;
        self->clock_after = fmax(self->clock_after, self->sender_free);
        self->sent += action->message.data.bytes;
    }
    /* By distance first, since ranks tend to use the same distances. */
    int *link = &queues[(to - from + all->size) % all->size * all->size + from];
    int first = *link;
    if (first && posts[first].action->verb != action->verb) {
        posted theirs = posts[first];
        *link = theirs.next;
        posts[first].next = free_post;
        free_post = first;
        deliver(all, from, sends ? mine : theirs, to, sends ? theirs : mine);
        return;
    }
    int index = new_post(mine);
    while (*link) {
        link = &posts[*link].next;
    }
    *link = index;
}

static void play(simulator *all, int rank)
{
    player *self = &all->players[rank];
    for (self->is_parked = false;; self->next++) {
        if (self->next > 0 && self->plan->actions[self->next - 1].ends_round) {
            if (self->waiting > 0) {
                self->is_parked = true;
                return;
            }
            self->round = self->round_after;
            self->clock = fmax(self->clock, self->clock_after);
        }
        if (self->next == self->plan->count) {
            return;
        }
        const mca_coll_action *action = &self->plan->actions[self->next];
        if (action->verb == MCA_COLL_VERB_SEND || action->verb == MCA_COLL_VERB_RECV) {
            post_message(all, rank, action);
            continue;
        }
        bool copies = action->verb == MCA_COLL_VERB_COPY;
        self->clock +=
            per_byte / 2 *
            (double)(copies ? action->copy.from.bytes : action->reduce.count * action->reduce.type->size);
        if (all->moves_data) {
            mca_coll_action_apply(action);
        }
    }
}

/* Plays the plans, leaving out the rank `absent` unless that is -1, and returns how many ranks finish. */
static int simulate(mca_coll_recording **plans, int size, bool moves_data, int absent, outcome *result)
{
    simulator all = {size, moves_data, calloc((size_t)size, sizeof(player)),
                     calloc((size_t)size, sizeof(int)), 0};
    for (int rank = 0; rank < size; rank++) {
        all.players[rank].plan = plans[rank];
        if (rank != absent) {
            all.runnable[all.runnable_count++] = rank;
        }
    }
    while (all.runnable_count > 0) {
        play(&all, all.runnable[--all.runnable_count]);
    }
    int finished = 0;
    *result = (outcome){0};
    for (const player *one = all.players; one < all.players + size; one++) {
        finished += one - all.players != absent && !one->is_parked;
        result->rounds = (int)tenon_max(result->rounds, one->round);
        result->bytes = tenon_max(result->bytes, tenon_max(one->sent, one->received));
        result->scratch_bytes = tenon_max(result->scratch_bytes, one->plan->scratch_bytes);
        result->microseconds = fmax(result->microseconds, one->clock);
    }
    if (finished < size) {
        memset(queues, 0, sizeof(int) * (size_t)size * (size_t)size);
        post_count = 1;
        free_post = 0;
    }
    free(all.players);
    free(all.runnable);
    return finished;
}
