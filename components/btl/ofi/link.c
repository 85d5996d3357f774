/* The life of a link. Its memory lasts until the library has forgotten the peer and libfabric has finished.
 */
#include "base/map.h"
#include "base/memory.h"
#include "base/random.h"
#include "core/runtime/runtime.h"
#include "mca/component.h"
#include "ofi.h"

#include <stdio.h>
#include <string.h>

enum { TICKS_FOR_LAST_PACKETS = 3 };

static const char no_connection[] =
    "libfabric made no connection within btl_ofi_timeout; is a firewall in the way?";

ofi_link **ofi_links;
uint32_t ofi_link_count;
bool ofi_links_need_sweep;

static tenon_map links_by_peer;
static uint32_t lowest_free;
static bool is_exiting;

ofi_link *ofi_link_of(int peer)
{
    tenon_map_entry *entry = tenon_map_find(&links_by_peer, peer, 0);
    return entry ? entry->value : NULL;
}

ofi_link *ofi_link_create(int peer)
{
    while (lowest_free < ofi_link_count && ofi_links[lowest_free])
        lowest_free++;
    if (lowest_free == ofi_link_count)
        ofi_links = tenon_resize(ofi_links, ++ofi_link_count, sizeof(ofi_link *));

    ofi_link *link = tenon_alloc(sizeof *link);
    *link = (ofi_link){
        .endpoint = {.fragment_limit = OFI_FRAGMENT_LIMIT, .eager_limit = ofi_settings.eager_limit},
        .peer = peer,
        .number = lowest_free,
        .address = FI_ADDR_NOTAVAIL};
    tenon_random(&link->token, sizeof link->token);
    tenon_list_init(&link->fetches);
    tenon_list_init(&link->queued);
    ofi_links[link->number] = link;
    tenon_map_add(&links_by_peer, peer, 0)->value = link;
    return link;
}

ofi_note ofi_link_introduce(ofi_link *link, ofi_note_kind kind, const ofi_address *local)
{
    const ofi_rail *rail = ofi_rail_at(local);
    ofi_note note = {.kind = kind,
                     .key = *tenon_peer_key(link->peer),
                     .token = link->token,
                     .link = link->number,
                     .address_bytes = (uint16_t)rail->name_bytes,
                     .from = *local};
    snprintf(note.provider, sizeof note.provider, "%s", ofi_provider_name());
    memcpy(note.address, rail->name, rail->name_bytes);
    return note;
}

static char *describe_end(int peer, const ofi_address *address)
{
    return tenon_string_format("rank %d on %s (%s, %s)", (int)tenon_peer_name(peer).rank,
                               tenon_peer_host_name(peer), address->interface,
                               ofi_address_format(address).ip);
}

static void describe_route(ofi_link *link, const ofi_address *local, const ofi_address *remote)
{
    char *here = describe_end(tenon_peer_self(), local);
    char *there = describe_end(link->peer, remote);
    tenon_free(link->route);
    link->route = tenon_string_format("the link from %s to %s", here, there);
    tenon_free(here);
    tenon_free(there);
}

static void set_deadline(ofi_link *link, int ticks, const char *cause)
{
    link->ticks_left = ticks;
    link->overdue = cause;
    ofi_request_tick();
}

void ofi_link_open(ofi_link *link, ofi_socket *socket, const ofi_note *note)
{
    link->socket = socket;
    socket->link = link;
    ofi_call_end(link);
    ofi_address local = ofi_address_of_socket(socket->descriptor);
    ofi_rail *rail = ofi_rail_at(&local);
    describe_route(link, &local, &note->from);
    if (strncmp(note->provider, ofi_provider_name(), sizeof note->provider - 1) != 0) {
        char *cause = tenon_string_format("its ends chose the providers %s and %s; set btl_ofi_provider",
                                          ofi_provider_name(), note->provider);
        ofi_link_fail(link, cause);
        tenon_free(cause);
        return;
    }

    /* Terminated, since some providers' addresses are strings. */
    unsigned char address[sizeof note->address + 1] = {0};
    memcpy(address, note->address, note->address_bytes);
    pthread_mutex_lock(&ofi_lock);
    link->rail = rail;
    link->next_head = (ofi_packet_head){.token = note->token, .link = note->link};
    if (fi_av_insert(rail->addresses, address, 1, &link->address, 0, NULL) == 1) {
        link->state = OFI_LINK_OPEN;
        ofi_send_greeting(link);
    }
    pthread_mutex_unlock(&ofi_lock);
    if (link->state != OFI_LINK_OPEN) {
        ofi_link_fail(link, "libfabric refuses the peer's address");
        return;
    }

    /* After a welcome, the peer's helper thread drives libfabric until its greeting has gone. So from here a
     * connection that does not come about is broken, however busy the peer may be. */
    if (note->kind == OFI_NOTE_WELCOME)
        set_deadline(link, ofi_settings.timeout * OFI_TICKS_PER_SECOND, no_connection);
    ofi_expect_traffic();
    mca_verbose("btl", 1, "ofi has opened %s", link->route);
}

static void end(ofi_link *link)
{
    if (link->socket)
        ofi_socket_close(link->socket);
    link->socket = NULL;
    link->ticks_left = 0;
    ofi_call_end(link);
    pthread_mutex_lock(&ofi_lock);
    ofi_send_drop_queued(link);
    link->state = OFI_LINK_ENDED;
    ofi_links_need_sweep = true;
    pthread_mutex_unlock(&ofi_lock);
}

void ofi_link_fail(ofi_link *link, const char *cause)
{
    if (link->state == OFI_LINK_ENDED)
        return;
    end(link);
    if (link->peer < 0 || is_exiting)
        return;
    /* The pml must know of the failure when it hears of the fetches, and must still know the peer. */
    int peer = link->peer;
    tenon_peer_retain(peer);
    tenon_peer_fail(peer, "%s has failed: %s", link->route, cause);
    ofi_fetches_abandon(link);
    tenon_peer_release(peer);
}

void ofi_link_lose_socket(ofi_link *link, const char *cause)
{
    if (link->socket)
        ofi_socket_close(link->socket);
    link->socket = NULL;
    if (link->peer < 0)
        end(link);
    else
        set_deadline(link, TICKS_FOR_LAST_PACKETS, cause);
}

void ofi_link_part(ofi_link *link)
{
    if (link->peer >= tenon_job.size && !is_exiting && tenon_list_is_empty(&link->fetches)) {
        end(link);
        tenon_peer_part(link->peer);
    } else {
        ofi_link_fail(link, "the peer has left");
    }
}

void ofi_link_end_if_over(ofi_link *link)
{
    if (link->heard_goodbye && link->state == OFI_LINK_OPEN &&
        (link->received == link->last_packet || link->peer < 0))
        ofi_link_part(link);
}

void ofi_link_on_note(ofi_link *link, const ofi_note *note)
{
    if (note->kind == OFI_NOTE_RECEIVED) {
        link->acknowledged = note->packets;
    } else if (note->kind == OFI_NOTE_GOODBYE) {
        link->heard_goodbye = true;
        link->last_packet = note->packets;
        ofi_expect_traffic();
        ofi_link_end_if_over(link);
    } else {
        ofi_link_fail(link, "the peer broke the protocol");
    }
}

static void say_goodbye(ofi_link *link)
{
    if (link->state == OFI_LINK_ENDED || link->said_goodbye)
        return;
    link->said_goodbye = true;
    bool can_talk = link->state == OFI_LINK_OPEN && link->socket;
    if (can_talk)
        ofi_socket_send(link->socket,
                        (ofi_note){.kind = OFI_NOTE_GOODBYE, .packets = link->next_head.sequence}, NULL);
    if (!can_talk || link->heard_goodbye)
        end(link);
}

void ofi_link_forget(int peer)
{
    ofi_link *link = ofi_link_of(peer);
    if (!link)
        return;
    tenon_map_remove(&links_by_peer, tenon_map_find(&links_by_peer, peer, 0));
    link->peer = -1;
    say_goodbye(link);
    pthread_mutex_lock(&ofi_lock);
    ofi_links_need_sweep = true;
    pthread_mutex_unlock(&ofi_lock);
}

static void tick(ofi_link *link)
{
    pthread_mutex_lock(&ofi_lock);
    if (link->has_connected && link->overdue == no_connection)
        link->ticks_left = 0;
    pthread_mutex_unlock(&ofi_lock);
    if (link->state == OFI_LINK_CALLING)
        ofi_call_continue(link);
    else if (link->ticks_left > 0 && --link->ticks_left == 0)
        ofi_link_fail(link, link->overdue);
    if (link->ticks_left > 0)
        ofi_request_tick();
}

void ofi_links_tick(void)
{
    for (uint32_t i = 0; i < ofi_link_count; i++) {
        if (ofi_links[i])
            tick(ofi_links[i]);
    }
}

static void free_link(ofi_link *link)
{
    ofi_links[link->number] = NULL;
    if (link->number < lowest_free)
        lowest_free = link->number;
    tenon_free(link->route);
    tenon_free(link);
}

static void sweep(ofi_link *link)
{
    pthread_mutex_lock(&ofi_lock);
    int error = link->error;
    link->error = 0;
    bool is_unused = link->state == OFI_LINK_ENDED && link->peer < 0 && link->packets_held == 0 &&
                     tenon_list_is_empty(&link->fetches);
    if (is_unused && link->address != FI_ADDR_NOTAVAIL)
        fi_av_remove(link->rail->addresses, &link->address, 1, 0);
    pthread_mutex_unlock(&ofi_lock);

    if (is_unused)
        free_link(link);
    else if (error && link->state == OFI_LINK_OPEN)
        set_deadline(link, TICKS_FOR_LAST_PACKETS, ofi_strerror(error));
}

void ofi_links_sweep(void)
{
    pthread_mutex_lock(&ofi_lock);
    bool is_needed = ofi_links_need_sweep;
    ofi_links_need_sweep = false;
    pthread_mutex_unlock(&ofi_lock);
    for (uint32_t i = 0; is_needed && i < ofi_link_count; i++) {
        if (ofi_links[i])
            sweep(ofi_links[i]);
    }
}

void ofi_links_report_received(void)
{
    for (uint32_t i = 0; i < ofi_link_count; i++) {
        ofi_link *link = ofi_links[i];
        if (!link || link->state != OFI_LINK_OPEN || !link->socket || link->reported == link->received ||
            link->peer == tenon_peer_self())
            continue;
        link->reported = link->received;
        ofi_socket_send(link->socket, (ofi_note){.kind = OFI_NOTE_RECEIVED, .packets = link->received}, NULL);
    }
}

bool ofi_links_take_leave(void)
{
    bool is_awaited = false;
    is_exiting = true;
    for (uint32_t i = 0; i < ofi_link_count; i++) {
        ofi_link *link = ofi_links[i];
        if (!link)
            continue;
        link->peer = -1;
        say_goodbye(link);
        is_awaited |= link->state == OFI_LINK_OPEN && link->acknowledged != link->next_head.sequence;
    }
    return is_awaited;
}

void ofi_links_close(void)
{
    for (uint32_t i = 0; i < ofi_link_count; i++) {
        if (!ofi_links[i])
            continue;
        ofi_fetches_close(ofi_links[i]);
        free_link(ofi_links[i]);
    }
    tenon_free(ofi_links);
    ofi_links = NULL;
    ofi_link_count = 0;
    tenon_map_clear(&links_by_peer);
}
