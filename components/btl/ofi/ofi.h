/* The transport over libfabric's reliable endpoints.
 *
 * Two processes that talk have a link. It starts as a plain TCP connection, which finds addresses that reach
 * each other, checks the key, exchanges libfabric addresses, and from then on only tells a dead peer from a
 * busy one. Fragments travel in packets over a rail, and long messages are read with RMA. */
#pragma once

#include "address.h"
#include "base/list.h"

#include <pthread.h>
#include <rdma/fabric.h>
#include <rdma/fi_domain.h>

#pragma GCC visibility push(hidden)

typedef struct ofi_link ofi_link;
typedef struct ofi_socket ofi_socket;

extern struct ofi_settings {
    const char *provider;
    const char *provider_exclude;
    const char *if_include;
    const char *if_exclude;
    int64_t eager_limit;
    int timeout;
    bool batching;
} ofi_settings;

/* Shared with the helper thread. It guards every call into libfabric, the rails, and each link's outgoing
 * half, and is never held while calling the rest of the library. */
extern pthread_mutex_t ofi_lock;

/* provider.c */

/* Loads libfabric and chooses a provider, once. Returns NULL, or why there is none. */
const char *ofi_provider_load(void);
void ofi_provider_close(void);
const char *ofi_provider_name(void);

/* Whether the provider runs over the kernel's sockets, and so needs an endpoint for each local address. */
bool ofi_provider_uses_ip(void);

/* Describes an endpoint at `local`, and opens its fabric. Returns libfabric's error. */
int ofi_provider_open_fabric(const ofi_address *local, struct fi_info **info, struct fid_fabric **fabric);
void ofi_provider_free_info(struct fi_info *info);
const char *ofi_strerror(long error);

/* rail.c */

/* One libfabric endpoint with all that belongs to it. */
typedef struct ofi_rail {
    struct ofi_rail *next;
    ofi_address local;
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *completions;
    struct fid_ep *endpoint;
    int wait_descriptor; /* or -1 */
    unsigned char name[sizeof((ofi_note *)0)->address];
    size_t name_bytes;
    tenon_link packets; /* all of them */
    tenon_link spare_packets;
    int spare_count;
    tenon_link unposted_packets;
} ofi_rail;

extern ofi_rail *ofi_rails;

/* The start of whatever libfabric is working on. */
typedef struct ofi_operation {
    struct fi_context2 context;
    enum { OFI_SEND, OFI_RECEIVE, OFI_FETCH } kind;
    tenon_link queue;
    ofi_link *link; /* NULL for a receive */
} ofi_operation;

typedef struct ofi_packet {
    ofi_operation operation;
    tenon_link in_rail;
    ofi_rail *rail;
    struct fid_mr *region; /* if the provider wants local memory registered */
    size_t bytes;
    size_t delivered;
    ofi_packet_head head;
    char records[OFI_PACKET_LIMIT - sizeof(ofi_packet_head)];
} ofi_packet;

static inline ofi_operation *ofi_operation_at(tenon_link *queue)
{
    return tenon_container_of(queue, ofi_operation, queue);
}

static inline void *ofi_descriptor(struct fid_mr *region)
{
    return region ? fi_mr_desc(region) : NULL;
}

/* Opens the rail on first use, and stops the job if it cannot. */
ofi_rail *ofi_rail_at(const ofi_address *local);
void ofi_rails_close(void);

/* These need the lock. Registering returns libfabric's error. */
int ofi_rail_register(ofi_rail *rail, const void *memory, size_t bytes, uint64_t access,
                      struct fid_mr **region);
ofi_packet *ofi_packet_take(ofi_rail *rail);
void ofi_packet_give_back(ofi_packet *packet);
void ofi_packet_post(ofi_packet *packet);

/* Lets libfabric make progress, and returns whether anything completed. Receives and fetches go to
 * ofi_completed, since the helper thread must not act on them. */
bool ofi_rails_harvest(void);
extern tenon_link ofi_completed;

/* Returns whether the wait descriptor will become readable when there is work. Needs the lock. */
bool ofi_rail_prepare_sleep(ofi_rail *rail);

/* link.c */

typedef enum ofi_link_state {
    OFI_LINK_CALLING,
    OFI_LINK_AWAITING_CALL, /* ours crossed the peer's, which is still to come */
    OFI_LINK_OPEN,
    OFI_LINK_ENDED
} ofi_link_state;

struct ofi_link {
    mca_btl_endpoint endpoint;
    int peer; /* -1 once the library has forgotten it */
    ofi_link_state state;
    uint32_t number;
    uint64_t token;
    ofi_socket *socket;
    struct ofi_call *call; /* while calling */
    char *route;           /* both ends, in words */
    int ticks_left;        /* until it fails with `overdue` as the cause; 0 if nothing is awaited */
    const char *overdue;
    uint32_t received;
    uint32_t reported;     /* what the peer has been told of `received` */
    uint32_t acknowledged; /* what the peer has told us */
    bool said_goodbye;
    bool heard_goodbye;
    uint32_t last_packet; /* from that goodbye */
    tenon_link fetches;

    /* The outgoing half. */
    ofi_rail *rail;
    fi_addr_t address;
    ofi_packet_head next_head;
    tenon_link queued; /* packets that libfabric has not taken; the last may still grow */
    tenon_link in_backlog;
    int packets_held; /* queued, or with libfabric */
    bool has_connected;
    int error; /* of a send */
    uint64_t last_send_poll;
    int64_t last_send_time;
};

/* Indexed by number. Free places are NULL. */
extern ofi_link **ofi_links;
extern uint32_t ofi_link_count;

ofi_link *ofi_link_create(int peer);
ofi_link *ofi_link_of(int peer);

/* Fills in this side's part of a hello or welcome, for a link that uses the address `local`. */
ofi_note ofi_link_introduce(ofi_link *link, ofi_note_kind kind, const ofi_address *local);

/* Opens the link over `socket`, given the peer's hello or welcome. */
void ofi_link_open(ofi_link *link, ofi_socket *socket, const ofi_note *note);
void ofi_link_on_note(ofi_link *link, const ofi_note *note);

/* Ends the link if the peer has said goodbye and all its packets are in. */
void ofi_link_end_if_over(ofi_link *link);
void ofi_link_part(ofi_link *link);

/* Ends the link, and tells the library why the peer is out of reach. */
void ofi_link_fail(ofi_link *link, const char *cause);

/* The same, a little later: the last packets may be slower than the news that the connection has ended. */
void ofi_link_lose_socket(ofi_link *link, const char *cause);

void ofi_link_forget(int peer);
void ofi_links_tick(void);

/* Fails the links whose sends have failed, and frees those that nothing refers to any more. */
void ofi_links_sweep(void);
extern bool ofi_links_need_sweep; /* under the lock */

void ofi_links_report_received(void);

/* Says goodbye on every link, and returns whether some peer may still lack our packets. */
bool ofi_links_take_leave(void);
void ofi_links_close(void);

/* socket.c */

struct ofi_socket {
    tenon_link in_all;
    int descriptor;
    enum { OFI_LISTENING, OFI_DIALLING, OFI_CONNECTED } state;
    ofi_link *link; /* NULL until an accepted one has said hello */
    char *input;
    size_t input_bytes;
};

/* Returns the address with its port, which is 0 on failure. */
ofi_address ofi_socket_listen(const ofi_address *address);

/* Returns NULL, with errno set, if it fails at once. */
ofi_socket *ofi_socket_dial(const ofi_address *address, ofi_link *link);
void ofi_socket_send(ofi_socket *socket, ofi_note note, const void *card);
void ofi_socket_close(ofi_socket *socket);

/* Acts on the next note, or on the end of the connection. Returns false if neither has come. */
bool ofi_socket_read(ofi_socket *socket);

/* Handles what has happened on the sockets, waiting at most this long for it. */
bool ofi_sockets_serve(int milliseconds);

/* Closes the listeners, and the connections that have not said hello. */
void ofi_sockets_close_unlinked(void);
void ofi_sockets_close(void);

/* Has ofi_links_tick called once, a tick from now. */
enum { OFI_TICKS_PER_SECOND = 5 };
void ofi_request_tick(void);

/* call.c */

/* Listens, on loopback alone if that will do and `everywhere` is false, and puts the addresses in the card.
 */
void ofi_advertise(bool everywhere);
bool ofi_is_advertised(void);

/* Returns NULL if the peer advertises no address. */
ofi_link *ofi_call(int peer);

/* Dials one more address, or fails the link if all have failed. */
void ofi_call_continue(ofi_link *link);
void ofi_call_end(ofi_link *link);

/* What happens on the sockets. `cause` is an errno, or 0 for an orderly close. */
void ofi_on_connected(ofi_socket *socket);
void ofi_on_note(ofi_socket *socket, const ofi_note *note, const void *card);
void ofi_on_broken(ofi_socket *socket, int cause);

/* send.c */

void *ofi_reserve(mca_btl_endpoint *endpoint, size_t bytes);
void ofi_commit(mca_btl_endpoint *endpoint, mca_btl_header header, size_t bytes);
bool ofi_send(mca_btl_endpoint *endpoint, mca_btl_header header, const void *payload, size_t bytes);

/* These need the lock. */
void ofi_send_greeting(ofi_link *link);
bool ofi_send_backlog(void);
void ofi_send_completed(ofi_packet *packet, int error);
void ofi_send_drop_queued(ofi_link *link);

bool ofi_send_is_pending(void);
void ofi_helper_stop(void);

/* fetch.c */

bool ofi_expose(mca_btl_endpoint *endpoint, const void *buffer, size_t bytes, mca_btl_key *key);
void ofi_withdraw(mca_btl_endpoint *endpoint, const mca_btl_key *key);
void ofi_fetch(mca_btl_endpoint *endpoint, const mca_btl_key *key, void *to, size_t bytes,
               mca_btl_fetched *done, void *context);

/* While there are any, both sides keep polling. */
extern int ofi_exposure_count;
extern int ofi_fetch_count;

/* These two need the lock. */
void ofi_fetch_completed(ofi_operation *operation, int error);
void ofi_fetches_retry(void);

void ofi_fetch_finish(ofi_operation *operation);
void ofi_fetches_abandon(ofi_link *link);
void ofi_fetches_close(ofi_link *link);

/* progress.c */

/* Counts the polls, so that a send can tell whether it is part of a burst. */
extern uint64_t ofi_poll_count;

/* Polls on every spin for a while. */
void ofi_expect_traffic(void);

/* Polls once, without the wait loop. */
bool ofi_progress(void);

/* Handles events on the sockets, unless the caller has been called from this transport. */
void ofi_serve_sockets(void);

/* From now on, arrivals are dropped: the process is exiting. */
void ofi_progress_stop(void);

#pragma GCC visibility pop
