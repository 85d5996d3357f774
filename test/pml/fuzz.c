// fuzz: components/pml/match/[pqrst]*.c core/runtime/card.c
/* A libFuzzer target for what pml/match and the peer table read from other processes. An input is a card and
 * a series of packets, which meet pending sends and receives. Refusing one is fine; a memory error is not. */
#include "components/pml/match/queues.h"
#include "core/runtime/private.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum { OPERATIONS = 6, BUFFER_BYTES = 600, FRAGMENT_BYTES = 256, PACKET_HEAD = 8 };

static jmp_buf refusal;
static bool has_room;

/* These stand in for the rest of the library, with one peer behind a transport that drops what it is given.
 */

static void *reserve(mca_btl_endpoint *endpoint, size_t bytes)
{
    static char room[FRAGMENT_BYTES];
    (void)endpoint;
    return has_room ? room + sizeof room - bytes : NULL;
}

static void commit(mca_btl_endpoint *endpoint, mca_btl_header header, size_t bytes)
{
    (void)endpoint, (void)header, (void)bytes;
}

const tenon_route *tenon_peer_route(int peer)
{
    static const mca_btl_module btl = {.reserve = reserve, .commit = commit};
    static mca_btl_endpoint endpoint = {.fragment_limit = FRAGMENT_BYTES, .eager_limit = 400};
    static const tenon_route route = {&btl, &endpoint, "fuzz"};
    return peer == 1 ? &route : NULL;
}

const char *tenon_peer_failure(int peer)
{
    (void)peer;
    return NULL;
}

bool tenon_shared_reaches(int peer)
{
    (void)peer;
    return false;
}

tenon_name tenon_peer_name(int peer)
{
    (void)peer;
    /* Only a refusal asks for this. */
    longjmp(refusal, 1);
}

/* Fields are one byte each, so that mutation finds valid envelopes and tickets. */
static void deliver_packets(const uint8_t *data, size_t size)
{
    while (size >= PACKET_HEAD) {
        size_t bytes = tenon_min(data[0], (int64_t)size - PACKET_HEAD);
        mca_btl_header header = {{(uint64_t)data[1] << KIND_SHIFT | data[2],
                                  (uint64_t)data[3] << 32 | data[4] | (uint64_t)data[5] << 56}};
        has_room = data[6] != 1;
        static void *payload;
        free(payload);
        payload = malloc(bytes);
        memcpy(payload, data + PACKET_HEAD, bytes);
        match_deliver(1, header, payload, bytes);
        data += PACKET_HEAD + bytes;
        size -= PACKET_HEAD + bytes;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t bytes;
    const char *value = tenon_card_is_valid(data, size) ? tenon_card_find(data, size, "", &bytes) : NULL;
    if (value && value + bytes > (const char *)data + size)
        abort();

    static tenon_type type = {.size = 1, .extent = 1, .contiguous = true};
    static tenon_group group = {.size = 2, .stride = 1};
    static tenon_comm comm = {.size = 2, .peers = &group};
    static tenon_request requests[2 * OPERATIONS];
    static char buffers[2 * OPERATIONS][BUFFER_BYTES];
    match_credit_per_peer = MATCH_CREDIT_LIMIT / 2;
    has_room = true;
    for (int i = 0; i < 2 * OPERATIONS; i++) {
        int count = BUFFER_BYTES >> i % OPERATIONS;
        tenon_transfer transfer = {buffers[i],      count,          &type, &comm,
                                   i == 0 ? -1 : 1, i % OPERATIONS, 0,     i % 2};
        tenon_transfer_init(&requests[i], &transfer);
        memset(buffers[i] + count, 0x5a, BUFFER_BYTES - count);
    }
    if (!setjmp(refusal)) {
        for (int i = 0; i < OPERATIONS; i++)
            match_send(&requests[OPERATIONS + i]);
        for (int i = 0; i < OPERATIONS; i++) {
            if (i == OPERATIONS / 2)
                deliver_packets(data, size);
            match_recv(&requests[i]);
        }
        deliver_packets(data, size);
    }

    for (int i = 0; i < OPERATIONS; i++) {
        for (int64_t at = requests[i].transfer.count; at < BUFFER_BYTES; at++) {
            if (buffers[i][at] != 0x5a)
                abort();
        }
    }
    while (!tenon_list_is_empty(&match_posted.list))
        tenon_list_take_first(&match_posted.list);
    match_queues_close();
    match_tickets_close();
    match_peers_close();
    return 0;
}
