/* A transport between the ranks of one host over Unix datagram sockets, which are reliable and ordered. */
#include "base/memory.h"
#include "core/request/wait.h"
#include "core/runtime/peer.h"
#include "core/runtime/runtime.h"
#include "framework/btl/btl.h"
#include "mca/component.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { PAYLOAD_LIMIT = 32768 };

static int64_t eager_limit;
static const mca_parameter_spec parameters[] = {
    MCA_SIZE("eager_limit", &eager_limit, "8K", 0, PAYLOAD_LIMIT,
             "Largest message that is sent before its receive is posted"),
    {0},
};

typedef struct datagram {
    tenon_key key; /* the receiver's: anyone can write to the socket, but only its job knows the key */
    int64_t sender;
    mca_btl_header header;
    char payload[PAYLOAD_LIMIT];
} datagram;

enum { ENVELOPE = offsetof(datagram, payload) };

typedef struct endpoint {
    mca_btl_endpoint base;
    int peer;
} endpoint;

static tenon_watch own_socket;
static endpoint *endpoints;

/* The one datagram that is being filled, or that waits because its receiver's socket is full. */
static datagram outgoing;
static size_t unsent_bytes;
static int unsent_to;

static bool flush(void)
{
    if (unsent_bytes == 0)
        return false;
    size_t length;
    const struct sockaddr *address = tenon_card_get(unsent_to, "example", &length);
    int error = sendto(own_socket.descriptor, &outgoing, unsent_bytes, 0, address, length) < 0 ? errno : 0;
    if (error == EAGAIN || error == EINTR)
        return false;
    unsent_bytes = 0;
    if (error)
        tenon_peer_fail(unsent_to, "sendto: %s", strerror(error));
    return true;
}

static bool receive(void)
{
    static datagram incoming;
    ssize_t bytes = recv(own_socket.descriptor, &incoming, sizeof incoming, 0);
    if (bytes >= ENVELOPE && tenon_key_is_mine(&incoming.key))
        mca_btl_deliver((int)incoming.sender, incoming.header, incoming.payload, bytes - ENVELOPE);
    return bytes >= 0;
}

static bool poll_socket(void)
{
    bool has_sent = flush();
    return receive() || has_sent;
}

static void on_readable(tenon_watch *watch)
{
    (void)watch;
    receive();
}

static bool has_unsent(void)
{
    return unsent_bytes > 0;
}

/* Nothing would wake the process when the receiver makes room. */
static bool may_sleep(void)
{
    return !has_unsent();
}

static const tenon_poller poller = {.poll = poll_socket, .prepare_sleep = may_sleep};

static const char *open_transport(void)
{
    /* Binding to an empty address makes the kernel choose a name, with no file to clean up. */
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t length = sizeof address;
    own_socket = (tenon_watch){socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), on_readable};
    if (bind(own_socket.descriptor, (struct sockaddr *)&address, sizeof(sa_family_t)) != 0 ||
        getsockname(own_socket.descriptor, (struct sockaddr *)&address, &length) != 0) {
        close(own_socket.descriptor);
        return "it cannot make a socket";
    }
    tenon_card_put("example", &address, length);
    endpoints = tenon_alloc_zeroed(tenon_job.size, sizeof *endpoints);
    tenon_watch_add(&own_socket);
    tenon_poller_add(&poller);
    return NULL;
}

static void close_transport(void)
{
    tenon_poller_remove(&poller);
    tenon_watch_remove(&own_socket);
    close(own_socket.descriptor);
    tenon_free(endpoints);
}

static mca_btl_endpoint *connect_peer(int peer)
{
    if (peer >= tenon_job.size || tenon_peer_host(peer) != tenon_peer_host(tenon_job.rank) ||
        !tenon_card_get(peer, "example", NULL))
        return NULL;
    mca_verbose("btl", 1, "example reaches rank %d", peer);
    endpoints[peer] = (endpoint){{.fragment_limit = PAYLOAD_LIMIT, .eager_limit = eager_limit}, peer};
    return &endpoints[peer].base;
}

static void *reserve(mca_btl_endpoint *to, size_t bytes)
{
    (void)to;
    (void)bytes;
    flush();
    return has_unsent() ? NULL : outgoing.payload;
}

static void commit(mca_btl_endpoint *to, mca_btl_header header, size_t bytes)
{
    unsent_to = tenon_container_of(to, endpoint, base)->peer;
    outgoing.key = *tenon_peer_key(unsent_to);
    outgoing.sender = tenon_job.rank;
    outgoing.header = header;
    unsent_bytes = ENVELOPE + bytes;
    flush();
}

static const mca_btl_module module = {
    .size = sizeof module,
    .open = open_transport,
    .close = close_transport,
    .connect = connect_peer,
    .reserve = reserve,
    .commit = commit,
    .has_unsent = has_unsent,
};

MCA_COMPONENT(btl, example, .priority = 90, .parameters = parameters, .table = &module,
              .summary = "Unix datagram sockets within a host");
