#include "queues.h"
#include "base/memory.h"
#include "core/tool/event.h"

enum {
    /* How many entries a search may pass before it indexes them. */
    SHORT_SEARCH = 8,
    /* Arrivals with at most this much payload are recycled, up to a limit. */
    SMALL_PAYLOAD = 64,
    SPARE_LIMIT = 4096
};

struct posted_queue match_posted = {.list = TENON_EMPTY_LIST(match_posted.list)};
static uint64_t next_sequence;

tenon_link match_unexpected = TENON_EMPTY_LIST(match_unexpected);
static tenon_map unexpected_index;
static tenon_map offers_by_ticket;
/* For each pattern, the last message that is indexed under it, as all before it are; or the list's head. */
static tenon_link *last_indexed[PATTERNS] = {&match_unexpected, &match_unexpected, &match_unexpected,
                                             &match_unexpected};

static tenon_link spare_arrivals = TENON_EMPTY_LIST(spare_arrivals);
static int spare_count;

static int pattern_of(envelope wanted)
{
    return (source_of(wanted) == TENON_ANY_SOURCE ? ANY_SOURCE_BIT : 0) |
           (tag_of(wanted) == TENON_ANY_TAG ? ANY_TAG_BIT : 0);
}

static envelope with_pattern(envelope message, int pattern)
{
    return (envelope){message.channel,
                      address_of(pattern & ANY_SOURCE_BIT ? TENON_ANY_SOURCE : source_of(message),
                                 pattern & ANY_TAG_BIT ? TENON_ANY_TAG : tag_of(message))};
}

/* An index maps an envelope to the oldest of a ring of links. */

static void index_append(tenon_map *index, envelope key, tenon_link *link)
{
    tenon_map_entry *entry = tenon_map_add(index, key.channel, key.address);
    if (entry->value) {
        tenon_list_append(entry->value, link);
    } else {
        tenon_list_init(link);
        entry->value = link;
    }
}

static tenon_link *index_oldest(const tenon_map *index, envelope key)
{
    tenon_map_entry *entry = tenon_map_find(index, key.channel, key.address);
    return entry ? entry->value : NULL;
}

static void index_remove(tenon_map *index, envelope key, tenon_link *link)
{
    tenon_map_entry *entry = tenon_map_find(index, key.channel, key.address);
    if (link->next == link)
        tenon_map_remove(index, entry);
    else if (entry->value == link)
        entry->value = link->next;
    tenon_list_remove(link);
}

static tenon_request *request_at(tenon_link *link)
{
    return tenon_container_of(link, tenon_request, link);
}

static tenon_request *oldest_indexed_receive(envelope message)
{
    tenon_request *oldest = NULL;
    for (int pattern = 0; pattern < PATTERNS; pattern++) {
        if (match_posted.indexed[pattern] == 0)
            continue;
        tenon_link *link = index_oldest(&match_posted.index, with_pattern(message, pattern));
        if (link && (!oldest || receive_of(request_at(link))->sequence < receive_of(oldest)->sequence))
            oldest = request_at(link);
    }
    return oldest;
}

static void index_receives_before(const tenon_link *end)
{
    while (match_posted.list.next != end) {
        tenon_link *link = tenon_list_take_first(&match_posted.list);
        receive_room *room = receive_of(request_at(link));
        room->stage = RECEIVE_INDEXED;
        room->sequence = next_sequence++;
        match_posted.indexed[pattern_of(room->label)]++;
        index_append(&match_posted.index, room->label, link);
    }
}

tenon_request *match_posted_search(envelope message)
{
    tenon_request *indexed = oldest_indexed_receive(message);
    if (indexed)
        return indexed;

    tenon_link *head = &match_posted.list;
    tenon_link *link = head->next;
    size_t passed = 0;
    for (; link != head && !envelope_matches(receive_of(request_at(link))->label, message); link = link->next)
        passed++;
    if (passed > SHORT_SEARCH)
        index_receives_before(link);
    return link == head ? NULL : request_at(link);
}

void match_posted_unindex(tenon_request *request)
{
    envelope label = receive_of(request)->label;
    match_posted.indexed[pattern_of(label)]--;
    index_remove(&match_posted.index, label, &request->link);
}

void match_posted_visit(void (*visit)(tenon_request *request, void *context), void *context)
{
    for (size_t i = 0; i < match_posted.index.capacity; i++) {
        tenon_link *oldest = match_posted.index.entries[i].value;
        if (!oldest)
            continue;
        visit(request_at(oldest), context);
        tenon_list_for_each(link, oldest)
            visit(request_at(link), context);
    }
    tenon_list_for_each(link, &match_posted.list)
        visit(request_at(link), context);
}

static arrival *arrival_at(tenon_link *link)
{
    return tenon_container_of(link, arrival, link);
}

arrival *match_unexpected_add(match_peer *peer, envelope label, size_t payload_bytes)
{
    if (tenon_event_is_wanted(TENON_EVENT_UNEXPECTED_MESSAGE) &&
        (label.channel & ((1 << LANE_BITS) - 1)) == TENON_LANE_USER)
        tenon_event_raise(TENON_EVENT_UNEXPECTED_MESSAGE, (int64_t[]){source_of(label), tag_of(label)},
                          false);

    bool is_small = payload_bytes <= SMALL_PAYLOAD;
    arrival *message;
    if (is_small && spare_count > 0) {
        message = arrival_at(tenon_list_take_first(&spare_arrivals));
        spare_count--;
    } else {
        message = tenon_alloc(sizeof(arrival) + (is_small ? SMALL_PAYLOAD : payload_bytes));
    }
    message->label = label;
    message->peer = peer;
    message->indexed = 0;
    message->is_offer = false;
    message->is_small = is_small;
    tenon_list_append(&match_unexpected, &message->link);
    return message;
}

void match_arrival_free(arrival *message)
{
    if (message->is_small && spare_count < SPARE_LIMIT) {
        tenon_list_append(spare_arrivals.next, &message->link);
        spare_count++;
    } else {
        tenon_free(message);
    }
}

static void index_messages_before(const tenon_link *end, int pattern)
{
    for (tenon_link *link = last_indexed[pattern]->next; link != end; link = link->next) {
        arrival *message = arrival_at(link);
        message->indexed |= 1 << pattern;
        index_append(&unexpected_index, with_pattern(message->label, pattern), &message->by_pattern[pattern]);
    }
    last_indexed[pattern] = end->previous;
}

arrival *match_unexpected_find(envelope wanted)
{
    int pattern = pattern_of(wanted);
    if (last_indexed[pattern] != &match_unexpected) {
        tenon_link *link = index_oldest(&unexpected_index, wanted);
        if (link)
            return tenon_container_of(link - pattern, arrival, by_pattern);
    }

    tenon_link *link = last_indexed[pattern]->next;
    size_t passed = 0;
    for (; link != &match_unexpected && !envelope_matches(wanted, arrival_at(link)->label); link = link->next)
        passed++;
    if (passed > SHORT_SEARCH)
        index_messages_before(link, pattern);
    return link == &match_unexpected ? NULL : arrival_at(link);
}

void match_unexpected_set_ticket(arrival *message, uint64_t ticket)
{
    if (match_unexpected_find_ticket(message->peer, ticket))
        match_refuse_packet(message->peer, "two offers with one ticket");
    message->is_offer = true;
    message->ticket = ticket;
    tenon_map_add(&offers_by_ticket, message->peer->index, ticket)->value = message;
}

arrival *match_unexpected_find_ticket(const match_peer *peer, uint64_t ticket)
{
    tenon_map_entry *entry = tenon_map_find(&offers_by_ticket, peer->index, ticket);
    return entry ? entry->value : NULL;
}

void match_unexpected_remove(arrival *message)
{
    if (message->is_offer)
        tenon_map_remove(&offers_by_ticket,
                         tenon_map_find(&offers_by_ticket, message->peer->index, message->ticket));
    for (int pattern = 0; message->indexed >> pattern; pattern++) {
        if (!(message->indexed & 1 << pattern))
            continue;
        index_remove(&unexpected_index, with_pattern(message->label, pattern), &message->by_pattern[pattern]);
        if (last_indexed[pattern] == &message->link)
            last_indexed[pattern] = message->link.previous;
    }
    tenon_list_remove(&message->link);
}

void match_queues_close(void)
{
    tenon_list_for_each(link, &match_unexpected) {
        match_unexpected_remove(arrival_at(link));
        tenon_free(arrival_at(link));
    }
    for (; spare_count > 0; spare_count--)
        tenon_free(arrival_at(tenon_list_take_first(&spare_arrivals)));
    tenon_map_clear(&unexpected_index);
    tenon_map_clear(&offers_by_ticket);
    tenon_map_clear(&match_posted.index);
}
