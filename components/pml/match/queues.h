/* The posted receives and the unexpected messages.
 *
 * Both start in a plain list, since most matches are near its head. A search that passes more than a few
 * entries moves them into a hash index, so each is passed once and the cost does not grow with the queue. */
#pragma once

#include "base/map.h"
#include "match.h"

#pragma GCC visibility push(hidden)

typedef struct MATCH_ROOM receive_room {
    stage stage;
    envelope label;
    /* Orders indexed receives of different patterns. */
    uint64_t sequence;
    match_peer *peer;
    int64_t arrived;
    int64_t expected;
    uint64_t ticket;
    uint64_t send_ticket;
} receive_room;

_Static_assert(sizeof(receive_room) <= sizeof((tenon_request *)0)->room, "fits in a request");

static inline receive_room *receive_of(tenon_request *request)
{
    return (receive_room *)request->room;
}

/* A pattern says which of source and tag are wildcards. */
enum { ANY_TAG_BIT = 1, ANY_SOURCE_BIT = 2, PATTERNS = 4 };

/* A message that came before its receive. */
struct arrival {
    tenon_link link;
    tenon_link by_pattern[PATTERNS];
    envelope label;
    match_peer *peer;
    int64_t bytes;
    union {
        int64_t arrived;
        uint64_t ticket; /* of an offer */
    };
    /* A bit for each pattern under which it is indexed. */
    uint8_t indexed;
    /* The payload is that of an OFFER, not the data. */
    bool is_offer;
    bool is_small;
    _Alignas(16) char payload[];
};

static inline bool envelope_matches(envelope wanted, envelope message)
{
    if (wanted.channel != message.channel)
        return false;
    return wanted.address == message.address ||
           ((source_of(wanted) == TENON_ANY_SOURCE || source_of(wanted) == source_of(message)) &&
            (tag_of(wanted) == TENON_ANY_TAG || tag_of(wanted) == tag_of(message)));
}

/* Every indexed receive is older than every one in the list. */
extern struct posted_queue {
    tenon_link list;
    tenon_map index;
    size_t indexed[PATTERNS];
} match_posted;

extern tenon_link match_unexpected;

tenon_request *match_posted_search(envelope message);
void match_posted_unindex(tenon_request *request);
void match_posted_visit(void (*visit)(tenon_request *request, void *context), void *context);

static inline bool match_posted_is_empty(void)
{
    return tenon_list_is_empty(&match_posted.list) && match_posted.index.count == 0;
}

static inline void match_posted_add(tenon_request *request)
{
    receive_of(request)->stage = RECEIVE_POSTED;
    tenon_list_append(&match_posted.list, &request->link);
}

/* Returns the oldest receive that matches, without removing it, or NULL. */
static inline tenon_request *match_posted_find(envelope message)
{
    if (tenon_likely(match_posted.index.count == 0)) {
        if (tenon_list_is_empty(&match_posted.list))
            return NULL;
        tenon_request *first = tenon_container_of(match_posted.list.next, tenon_request, link);
        if (tenon_likely(envelope_matches(receive_of(first)->label, message)))
            return first;
    }
    return match_posted_search(message);
}

static inline void match_posted_remove(tenon_request *request)
{
    if (tenon_likely(receive_of(request)->stage == RECEIVE_POSTED))
        tenon_list_remove(&request->link);
    else
        match_posted_unindex(request);
}

/* Appends a message with room for `payload_bytes`. */
arrival *match_unexpected_add(match_peer *peer, envelope label, size_t payload_bytes);

/* Returns the oldest message that matches, without removing it, or NULL. */
arrival *match_unexpected_find(envelope wanted);

/* Marks a message as an offer, which its sender may then name by its ticket. Returns NULL if none has it. */
void match_unexpected_set_ticket(arrival *message, uint64_t ticket);
arrival *match_unexpected_find_ticket(const match_peer *peer, uint64_t ticket);

void match_unexpected_remove(arrival *message);
void match_arrival_free(arrival *message);

void match_queues_close(void);

#pragma GCC visibility pop
