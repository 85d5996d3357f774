/* Making intercommunicators, and merging them.
 *
 * Each group gathers its context ids, the two leaders swap rosters, and each broadcasts the one it got. */
#include "base/memory.h"
#include "core/coll/coll.h"
#include "core/comm/private.h"
#include "core/comm/roster.h"
#include "core/error/error.h"
#include "core/request/transfer.h"

#include <string.h>

/* What only the leader knows. */
typedef struct leader_link {
    tenon_leader_exchange *exchange;
    void *context;
    bool sends_cards;
    int error; /* found before the exchange, which is then left out */
} leader_link;

static tenon_roster *write_roster(const tenon_group *group, const tenon_context_block *block, bool with_cards,
                                  size_t *bytes)
{
    *bytes = sizeof(tenon_roster) + group->size * sizeof(tenon_roster_entry);
    tenon_roster *roster = tenon_alloc(*bytes);
    roster->size = group->size;
    for (int rank = 0; rank < group->size; rank++) {
        int peer = tenon_group_peer(group, rank);
        size_t card_bytes = 0;
        if (with_cards) {
            const void *card = tenon_peer_card(peer, &card_bytes);
            roster = tenon_resize(roster, *bytes + card_bytes, 1);
            memcpy((char *)roster + *bytes, card, card_bytes);
            *bytes += card_bytes;
        }
        uint64_t context = block->first + (block->local ? (uint64_t)block->local->offsets[rank] : 0);
        roster->entries[rank] = (tenon_roster_entry){tenon_peer_name(peer), context, card_bytes};
    }
    return roster;
}

/* Returns the entry's peer, retained, or -1. */
static int meet_peer(const tenon_roster_entry *entry, const char *card)
{
    int added = entry->card_bytes > 0 ? tenon_peer_add(card, entry->card_bytes) : -1;
    /* Going by the entry's name keeps the members distinct, whatever the card says. */
    int peer = tenon_peer_find(entry->name);
    if (peer >= 0)
        tenon_peer_retain(peer);
    if (added >= 0)
        tenon_peer_release(added);
    return peer;
}

/* Gives the remote group, and adds its table to `block`. Returns NULL if the roster is malformed. */
static tenon_group *read_roster(const tenon_roster *roster, size_t bytes, tenon_session *session,
                                tenon_context_block *block)
{
    if (!tenon_roster_is_valid(roster, bytes))
        return NULL;
    const char *card = (const char *)(roster->entries + roster->size);
    int *peers = tenon_resize(NULL, roster->size, sizeof *peers);
    uint64_t *firsts = tenon_resize(NULL, roster->size, sizeof *firsts);
    int met = 0;
    for (; met < roster->size; met++) {
        const tenon_roster_entry *entry = &roster->entries[met];
        peers[met] = meet_peer(entry, card);
        if (peers[met] < 0)
            break;
        firsts[met] = entry->context;
        card += entry->card_bytes;
    }

    tenon_group *group = NULL;
    if (met == roster->size) {
        group = tenon_group_from_peers(session, met, tenon_duplicate(peers, met * sizeof *peers));
        block->remote = tenon_context_table_create(firsts, met, block->first);
    }
    for (int i = 0; i < met; i++)
        tenon_peer_release(peers[i]);
    tenon_free(peers);
    tenon_free(firsts);
    return group;
}

/* Gives every member of `local` the other group's roster, or the leader's error. */
static int fetch_roster(tenon_comm *local, int leader, const leader_link *link,
                        const tenon_context_block *block, void **roster, size_t *bytes)
{
    int64_t outcome[2] = {link->error, 0};
    if (local->rank == leader && !link->error) {
        size_t own_bytes = 0;
        void *own = write_roster(local->group, block, link->sends_cards, &own_bytes);
        outcome[0] = link->exchange(link->context, own, own_bytes, roster, bytes);
        outcome[1] = (int64_t)*bytes;
        tenon_free(own);
    }
    tenon_type *type = tenon_type_predefined(TENON_BYTE);
    int error = tenon_bcast(outcome, sizeof outcome, type, leader, local, MCA_COLL_BLOCKING, NULL);
    if (error)
        return error;
    error = (int)outcome[0];
    if (error)
        return local->rank == leader ? error
                                     : tenon_error(error, "the leader could not reach the other group");
    if (local->rank != leader) {
        *bytes = (size_t)outcome[1];
        *roster = tenon_alloc(*bytes + 1);
    }
    return tenon_bcast(*roster, (int64_t)*bytes, type, leader, local, MCA_COLL_BLOCKING, NULL);
}

static int check_remote_group(tenon_group *local, const tenon_group *remote)
{
    if (!remote)
        return tenon_error(TENON_ERR_OTHER, "the other group's leader sent a malformed list of processes");
    for (int rank = 0; rank < remote->size; rank++) {
        if (tenon_group_find_peer(local, tenon_group_peer(remote, rank)) != TENON_UNDEFINED)
            return tenon_error(TENON_ERR_COMM, "the two groups overlap: remote rank %d is in both", rank);
    }
    return TENON_SUCCESS;
}

static int build(tenon_comm *local, int leader, const leader_link *link, tenon_comm **inter)
{
    tenon_context_block block;
    int error = tenon_context_agree(local, &block);
    if (error)
        return error;
    void *roster = NULL;
    size_t bytes = 0;
    error = fetch_roster(local, leader, link, &block, &roster, &bytes);
    tenon_group *remote = NULL;
    if (!error) {
        remote = read_roster(roster, bytes, local->session, &block);
        error = check_remote_group(local->group, remote);
    }
    if (error) {
        tenon_context_block_release(&block);
    } else {
        *inter = tenon_comm_new(local, local->group, remote);
        tenon_comm_set_contexts(*inter, &block);
    }
    if (remote)
        tenon_object_release(&remote->object);
    tenon_free(roster);
    return error;
}

int tenon_intercomm_build(tenon_comm *local, int leader, tenon_leader_exchange *exchange, void *context,
                          tenon_disconnect_function *disconnect, tenon_comm **inter)
{
    leader_link link = {.exchange = exchange, .context = context, .sends_cards = true};
    int error = build(local, leader, &link, inter);
    if (!error)
        (*inter)->disconnect = disconnect;
    return tenon_comm_publish(error, inter);
}

/* Where one leader finds the other. */
typedef struct bridge_end {
    tenon_comm *comm;
    int rank;
    int tag;
} bridge_end;

static int swap_bytes(const bridge_end *end, const void *mine, size_t bytes, void *theirs, size_t their_bytes)
{
    tenon_transfer transfer = {.buffer = (void *)mine,
                               .count = (int64_t)bytes,
                               .type = tenon_type_predefined(TENON_BYTE),
                               .comm = end->comm,
                               .rank = end->rank,
                               .tag = end->tag,
                               .lane = TENON_LANE_LIBRARY};
    tenon_request send;
    tenon_transfer_init(&send, &transfer);
    mca_pml.send(&send);
    transfer.buffer = theirs;
    transfer.count = (int64_t)their_bytes;
    int error = tenon_transfer_recv(&transfer, NULL);
    int send_error = tenon_transfer_finish(&send);
    return error ? error : send_error;
}

static int exchange_over_bridge(void *context, const void *mine, size_t bytes, void **theirs,
                                size_t *their_bytes)
{
    int error = swap_bytes(context, &bytes, sizeof bytes, their_bytes, sizeof *their_bytes);
    if (error)
        return error;
    *theirs = tenon_alloc(*their_bytes);
    return swap_bytes(context, mine, bytes, *theirs, *their_bytes);
}

/* Cards can be left out, which saves a look-up for each, if both groups lie in one job. */
static int decide_on_cards(const bridge_end *end, const tenon_group *group, bool *sends_cards)
{
    uint64_t own[2] = {tenon_peer_name(tenon_group_peer(group, 0)).job, false};
    for (int rank = 1; rank < group->size; rank++)
        own[1] |= tenon_peer_name(tenon_group_peer(group, rank)).job != own[0];
    uint64_t theirs[2] = {0};
    int error = swap_bytes(end, own, sizeof own, theirs, sizeof theirs);
    *sends_cards = own[0] != theirs[0] || own[1] || theirs[1];
    return error;
}

static int check_leader(const tenon_group *group, int leader, const char *side)
{
    if (leader < 0 || leader >= group->size)
        return tenon_error(TENON_ERR_RANK, "the %s leader is rank %d, in a group of %d", side, leader,
                           group->size);
    return TENON_SUCCESS;
}

static int check_bridge(const bridge_end *end, tenon_group *local)
{
    if (!end->comm)
        return tenon_error(TENON_ERR_COMM, "the leader's peer communicator is MPI_COMM_NULL");
    int error = check_leader(end->comm->peers, end->rank, "remote");
    if (error)
        return error;
    if (tenon_group_find_peer(local, tenon_group_peer(end->comm->peers, end->rank)) != TENON_UNDEFINED)
        return tenon_error(TENON_ERR_RANK, "the remote leader, rank %d, is in the local group", end->rank);
    return TENON_SUCCESS;
}

int tenon_intercomm_create(tenon_comm *local, int leader, tenon_comm *bridge, int remote_leader, int tag,
                           tenon_comm **inter)
{
    int error = tenon_comm_require_intra(local);
    if (!error)
        error = check_leader(local->group, leader, "local");
    if (error)
        return error;
    bridge_end end = {bridge, remote_leader, tag};
    leader_link link = {.exchange = exchange_over_bridge, .context = &end};
    if (local->rank == leader) {
        link.error = check_bridge(&end, local->group);
        if (!link.error)
            link.error = decide_on_cards(&end, local->group, &link.sends_cards);
    }
    return tenon_comm_publish(build(local, leader, &link, inter), inter);
}

/* A communicator of the two leaders alone, on a context that needs no agreement. */
static bridge_end open_bridge(int own_peer, int remote_peer, uint64_t key)
{
    int remote_rank = tenon_peer_precedes(own_peer, remote_peer) ? 1 : 0;
    int first = remote_rank == 1 ? own_peer : remote_peer;
    int second = remote_rank == 1 ? remote_peer : own_peer;
    tenon_group *pair = tenon_group_from_range(NULL, 2, first, second - first);
    tenon_comm *comm = tenon_comm_new(NULL, pair, NULL);
    tenon_object_release(&pair->object);
    comm->context = tenon_context_mix_name(tenon_context_mix_name(key, first), second);
    return (bridge_end){.comm = comm, .rank = remote_rank};
}

static int check_groups(tenon_group *local, int leader, tenon_group *remote, int remote_leader)
{
    if (local->rank == TENON_UNDEFINED)
        return tenon_error(TENON_ERR_GROUP, "this process is not in the local group");
    int error = check_leader(local, leader, "local");
    if (error || local->rank != leader)
        return error;
    if (!remote)
        return tenon_error(TENON_ERR_GROUP, "the leader's remote group is MPI_GROUP_NULL");
    error = check_leader(remote, remote_leader, "remote");
    return error ? error : check_remote_group(local, remote);
}

int tenon_intercomm_create_from_groups(tenon_group *local, int leader, tenon_group *remote, int remote_leader,
                                       const char *tag, tenon_info *info, tenon_errhandler *errhandler,
                                       tenon_comm **inter)
{
    *inter = NULL;
    int error = tenon_comm_check_from_group(tag, errhandler);
    if (error || local->size == 0 || (remote && remote->size == 0))
        return error;
    error = check_groups(local, leader, remote, remote_leader);
    uint64_t key = tenon_context_mix_text(0, tag);
    tenon_comm *own_side = NULL;
    if (!error)
        error = tenon_comm_gather_group(NULL, local, key, &own_side);
    if (error)
        return error;

    bridge_end end = {0};
    leader_link link = {.exchange = exchange_over_bridge, .context = &end};
    if (local->rank == leader) {
        end = open_bridge(tenon_group_peer(local, leader), tenon_group_peer(remote, remote_leader), key);
        link.error = decide_on_cards(&end, local, &link.sends_cards);
    }
    error = build(own_side, leader, &link, inter);
    if (!error)
        tenon_comm_configure(*inter, info, errhandler);
    if (end.comm)
        tenon_object_release(&end.comm->object);
    tenon_object_release(&own_side->object);
    return tenon_comm_publish(error, inter);
}

int tenon_intercomm_merge(tenon_comm *inter, int high, tenon_comm **merged)
{
    int error = tenon_comm_require_inter(inter);
    if (error)
        return error;
    int own_high = high != 0;
    int remote_high = 0;
    error = tenon_allreduce(&own_high, &remote_high, 1, tenon_type_predefined(TENON_INT),
                            tenon_op_predefined(TENON_MAX), inter, MCA_COLL_BLOCKING, NULL);
    if (error)
        return error;
    bool is_first = own_high != remote_high ? !own_high
                                            : tenon_peer_precedes(tenon_group_peer(inter->group, 0),
                                                                  tenon_group_peer(inter->peers, 0));
    tenon_group *both = NULL;
    tenon_group_union(is_first ? inter->group : inter->peers, is_first ? inter->peers : inter->group, &both);
    error = tenon_comm_derive(inter, both, NULL, merged);
    tenon_group_free(&both);
    return tenon_comm_publish(error, merged);
}
