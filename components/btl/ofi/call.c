/* Making and taking the call that opens a link. The caller dials the peer's addresses, one more at each tick,
 * and says hello on the first that answers. If two calls cross, that of the lower name wins. */
#include "base/memory.h"
#include "ofi.h"

#include <errno.h>
#include <string.h>

typedef struct ofi_call {
    ofi_listing listing;
    int count;
    ofi_socket *attempts[OFI_ADDRESS_LIMIT];
    bool has_failed[OFI_ADDRESS_LIMIT];
    char *failures;
} call;

static ofi_listing own;
static int own_count;

static bool is_listening_at(const ofi_address *address)
{
    for (int i = 0; i < own_count; i++) {
        if (ofi_address_same_ip(&own.addresses[i], address))
            return true;
    }
    return false;
}

static void listen_on(bool loopback)
{
    const ofi_address *address;
    for (int i = 0; own_count < OFI_ADDRESS_LIMIT && (address = ofi_address_permitted(i)); i++) {
        /* One loopback address is enough. */
        if (ofi_address_is_loopback(address) != loopback || (loopback && own_count > 0) ||
            is_listening_at(address))
            continue;
        own.addresses[own_count] = ofi_socket_listen(address);
        if (own.addresses[own_count].port != 0)
            own_count++;
    }
}

void ofi_advertise(bool everywhere)
{
    if (own_count == 0) {
        ofi_addresses_close();
        ofi_addresses_open(ofi_settings.if_include, ofi_settings.if_exclude);
        ofi_listing_init(&own);
    }
    listen_on(true);
    if (everywhere || own_count == 0)
        listen_on(false);
    if (own_count > 0)
        tenon_card_put("ofi", &own, offsetof(ofi_listing, addresses) + own_count * sizeof(ofi_address));
}

bool ofi_is_advertised(void)
{
    return own_count > 0;
}

static void append_addresses(char **text, int peer, const ofi_listing *listing, int count)
{
    tenon_string_append(text, "rank %d on %s (", (int)tenon_peer_name(peer).rank, tenon_peer_host_name(peer));
    for (int i = 0; i < count; i++)
        tenon_string_append(text, "%s%s, %s", i ? "; " : "", listing->addresses[i].interface,
                            ofi_address_format(&listing->addresses[i]).ip);
    tenon_string_append(text, ")");
}

static void note_failure(call *calling, int index, int cause)
{
    calling->has_failed[index] = true;
    tenon_string_append(&calling->failures, "%s%s: %s", calling->failures ? "; " : "",
                        ofi_address_format(&calling->listing.addresses[index]).ip,
                        cause ? strerror(cause) : "the connection was closed");
}

/* Returns false if every address has failed. */
static bool dial_next(ofi_link *link)
{
    call *calling = link->call;
    bool has_hope = link->socket != NULL;
    for (int i = 0; i < calling->count && !link->socket; i++) {
        has_hope |= calling->attempts[i] != NULL;
        if (calling->attempts[i] || calling->has_failed[i])
            continue;
        calling->attempts[i] = ofi_socket_dial(&calling->listing.addresses[i], link);
        if (calling->attempts[i]) {
            ofi_request_tick();
            return true;
        }
        note_failure(calling, i, errno);
    }
    return has_hope;
}

ofi_link *ofi_call(int peer)
{
    size_t bytes = 0;
    const void *entry = own_count > 0 ? tenon_card_get(peer, "ofi", &bytes) : NULL;
    ofi_listing listing = {0};
    int count = entry ? ofi_listing_decode(entry, bytes, &listing) : -1;
    if (count <= 0)
        return NULL;

    ofi_link *link = ofi_link_create(peer);
    tenon_string_append(&link->route, "the link from ");
    append_addresses(&link->route, tenon_peer_self(), &own, own_count);
    tenon_string_append(&link->route, " to ");
    append_addresses(&link->route, peer, &listing, count);

    count = ofi_listing_choose(&listing, count, &own);
    link->call = tenon_alloc(sizeof *link->call);
    *link->call = (call){.listing = listing, .count = count};
    /* A failure has to wait for the tick, since the pml is in the middle of a send. */
    dial_next(link);
    ofi_request_tick();
    return link;
}

void ofi_call_continue(ofi_link *link)
{
    if (dial_next(link))
        return;
    char *cause = tenon_string_copy(
        link->call->failures ? link->call->failures : "none of the peer's addresses leads off this host");
    ofi_link_fail(link, cause);
    tenon_free(cause);
}

static void hang_up_others(ofi_link *link)
{
    call *calling = link->call;
    for (int i = 0; i < calling->count; i++) {
        if (calling->attempts[i] && calling->attempts[i] != link->socket) {
            ofi_socket_close(calling->attempts[i]);
            calling->attempts[i] = NULL;
        }
    }
}

void ofi_call_end(ofi_link *link)
{
    if (!link->call)
        return;
    hang_up_others(link);
    tenon_free(link->call->failures);
    tenon_free(link->call);
    link->call = NULL;
}

void ofi_on_connected(ofi_socket *socket)
{
    ofi_link *link = socket->link;
    link->socket = socket;
    hang_up_others(link);

    size_t card_bytes;
    const void *card = tenon_peer_card(tenon_peer_self(), &card_bytes);
    ofi_address local = ofi_address_of_socket(socket->descriptor);
    ofi_note hello = ofi_link_introduce(link, OFI_NOTE_HELLO, &local);
    hello.card_bytes = (uint16_t)card_bytes;
    ofi_socket_send(socket, hello, card);
}

static bool own_call_wins(int peer)
{
    tenon_name mine = tenon_peer_name(tenon_peer_self());
    tenon_name theirs = tenon_peer_name(peer);
    return mine.job != theirs.job ? mine.job < theirs.job : mine.rank < theirs.rank;
}

/* A peer that calls again has ended the old link, though its goodbye may not have been read yet. */
static void settle_old_link(int peer)
{
    ofi_link *link = ofi_link_of(peer);
    if (!link)
        return;
    while (link->state == OFI_LINK_OPEN && link->socket && ofi_socket_read(link->socket))
        continue;
    if (link->state == OFI_LINK_OPEN && link->heard_goodbye)
        ofi_link_part(link);
}

static void take_call(ofi_socket *socket, const ofi_note *hello, const void *card)
{
    int peer = tenon_peer_meet(card, hello->card_bytes);
    if (peer >= 0) {
        settle_old_link(peer);
        peer = tenon_peer_meet(card, hello->card_bytes);
    }
    if (peer < 0) {
        ofi_socket_close(socket);
        return;
    }

    ofi_link *link = ofi_link_of(peer);
    ofi_address local = ofi_address_of_socket(socket->descriptor);
    if (link && peer == tenon_peer_self()) {
        /* Our own call: this end has nothing to do but stay open. */
        ofi_socket_send(socket, ofi_link_introduce(link, OFI_NOTE_WELCOME, &local), NULL);
    } else if (link &&
               (link->state >= OFI_LINK_OPEN || (link->state == OFI_LINK_CALLING && own_call_wins(peer)))) {
        ofi_socket_send(socket, (ofi_note){.kind = OFI_NOTE_CROSSED}, NULL);
        ofi_socket_close(socket);
    } else {
        if (!link)
            link = ofi_link_create(peer);
        ofi_socket_send(socket, ofi_link_introduce(link, OFI_NOTE_WELCOME, &local), NULL);
        ofi_link_open(link, socket, hello);
    }
}

static void await_call(ofi_link *link)
{
    link->socket = NULL;
    link->state = OFI_LINK_AWAITING_CALL;
    ofi_call_end(link);
}

void ofi_on_note(ofi_socket *socket, const ofi_note *note, const void *card)
{
    ofi_link *link = socket->link;
    if (link && link->state == OFI_LINK_OPEN)
        ofi_link_on_note(link, note);
    else if (link && note->kind == OFI_NOTE_CROSSED)
        await_call(link);
    else if (note->kind != (link ? OFI_NOTE_WELCOME : OFI_NOTE_HELLO) || !tenon_key_is_mine(&note->key))
        ofi_on_broken(socket, EACCES);
    else if (link)
        ofi_link_open(link, socket, note);
    else
        take_call(socket, note, card);
}

static void on_attempt_broken(ofi_link *link, ofi_socket *socket, int cause)
{
    call *calling = link->call;
    for (int i = 0; i < calling->count; i++) {
        if (calling->attempts[i] == socket) {
            calling->attempts[i] = NULL;
            note_failure(calling, i, cause);
        }
    }
    link->socket = NULL;
    ofi_socket_close(socket);
    ofi_call_continue(link);
}

void ofi_on_broken(ofi_socket *socket, int cause)
{
    ofi_link *link = socket->link;
    if (!link)
        ofi_socket_close(socket);
    else if (link->state == OFI_LINK_CALLING)
        on_attempt_broken(link, socket, cause);
    else
        ofi_link_lose_socket(link, cause ? strerror(cause) : "the peer has ended");
}
