/* The TCP connections that carry notes. They share one epoll descriptor, which the wait loop watches. */
#include "base/memory.h"
#include "base/message.h"
#include "core/request/wait.h"
#include "ofi.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { KEEPALIVE_PROBES = 6, EVENTS_AT_ONCE = 64 };

static tenon_link sockets = TENON_EMPTY_LIST(sockets);
static tenon_watch events = {.descriptor = -1};
static int timer = -1;
static bool tick_is_due;

static void on_events(tenon_watch *watch)
{
    (void)watch;
    ofi_serve_sockets();
}

static void watch(int operation, int descriptor, uint32_t wanted, ofi_socket *socket)
{
    if (events.descriptor < 0) {
        events = (tenon_watch){epoll_create1(EPOLL_CLOEXEC), on_events};
        tenon_watch_add(&events);
    }
    struct epoll_event event = {.events = wanted, .data.ptr = socket};
    if (epoll_ctl(events.descriptor, operation, descriptor, &event) != 0)
        tenon_fatal("cannot watch the network: %m; see ulimit -n");
}

void ofi_request_tick(void)
{
    if (timer < 0) {
        timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
        watch(EPOLL_CTL_ADD, timer, EPOLLIN, NULL);
    }
    if (!tick_is_due)
        timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000000000 / OFI_TICKS_PER_SECOND},
                        NULL);
    tick_is_due = true;
}

static void set_option(int descriptor, int level, int name, int value)
{
    setsockopt(descriptor, level, name, &value, sizeof value);
}

/* The peer's kernel answers the probes, so only a dead host or link misses them. The last probe falls due
 * before the time-out, which leaves room for the kernel's coarse timers. */
static void keep_alive(int descriptor)
{
    int interval = (int)tenon_max(1, ofi_settings.timeout / (KEEPALIVE_PROBES + 2));
    set_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, interval);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, interval);
    set_option(descriptor, IPPROTO_TCP, TCP_USER_TIMEOUT, ofi_settings.timeout * 850);
    set_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
}

static ofi_socket *adopt(int descriptor, int state, ofi_link *link)
{
    ofi_socket *socket = tenon_alloc(sizeof *socket);
    *socket = (ofi_socket){.descriptor = descriptor, .state = state, .link = link};
    tenon_list_append(&sockets, &socket->in_all);
    watch(EPOLL_CTL_ADD, descriptor, state == OFI_DIALLING ? EPOLLOUT : EPOLLIN, socket);
    return socket;
}

static int open_socket(const ofi_address *address)
{
    return socket(address->is_ipv6 ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

ofi_address ofi_socket_listen(const ofi_address *address)
{
    ofi_socket_address local = ofi_address_to_socket(address);
    int descriptor = open_socket(address);
    if (descriptor < 0)
        return *address;
    if (bind(descriptor, &local.any, sizeof local) != 0 || listen(descriptor, SOMAXCONN) != 0) {
        close(descriptor);
        return *address;
    }
    adopt(descriptor, OFI_LISTENING, NULL);
    return ofi_address_of_socket(descriptor);
}

ofi_socket *ofi_socket_dial(const ofi_address *address, ofi_link *link)
{
    ofi_socket_address remote = ofi_address_to_socket(address);
    int descriptor = open_socket(address);
    if (descriptor < 0)
        return NULL;
    keep_alive(descriptor);
    if (connect(descriptor, &remote.any, sizeof remote) == 0 || errno == EINPROGRESS)
        return adopt(descriptor, OFI_DIALLING, link);
    int cause = errno;
    close(descriptor);
    errno = cause;
    return NULL;
}

/* Notes are few and small, so one that does not fit means that the connection is beyond use. */
void ofi_socket_send(ofi_socket *socket, ofi_note note, const void *card)
{
    note.magic = OFI_NOTE_MAGIC;
    struct iovec parts[] = {{&note, sizeof note}, {(void *)card, note.card_bytes}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    if (sendmsg(socket->descriptor, &message, MSG_NOSIGNAL) != (ssize_t)(sizeof note + note.card_bytes))
        shutdown(socket->descriptor, SHUT_RDWR);
}

void ofi_socket_close(ofi_socket *socket)
{
    /* A forked child may hold the descriptor too. */
    epoll_ctl(events.descriptor, EPOLL_CTL_DEL, socket->descriptor, NULL);
    shutdown(socket->descriptor, SHUT_RDWR);
    close(socket->descriptor);
    tenon_list_remove(&socket->in_all);
    tenon_free(socket->input);
    tenon_free(socket);
}

/* Takes one note at most, since acting on it may close the socket. */
bool ofi_socket_read(ofi_socket *socket)
{
    if (!socket->input)
        socket->input = tenon_alloc(OFI_NOTE_LIMIT);
    ofi_note note = {0};
    int length;
    while ((length = ofi_note_decode(socket->input, socket->input_bytes, &note)) == 0) {
        size_t missing = sizeof note + note.card_bytes - socket->input_bytes;
        ssize_t got = recv(socket->descriptor, socket->input + socket->input_bytes, missing, 0);
        if (got < 0 && (errno == EAGAIN || errno == EINTR))
            return false;
        if (got <= 0) {
            ofi_on_broken(socket, got < 0 ? errno : 0);
            return true;
        }
        socket->input_bytes += got;
    }

    char *input = socket->input;
    socket->input = NULL;
    socket->input_bytes = 0;
    if (length < 0)
        ofi_on_broken(socket, EPROTO);
    else
        ofi_on_note(socket, &note, input + sizeof note);
    tenon_free(input);
    return true;
}

static void accept_call(const ofi_socket *listener)
{
    int descriptor = accept4(listener->descriptor, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (descriptor >= 0) {
        keep_alive(descriptor);
        adopt(descriptor, OFI_CONNECTED, NULL);
    } else if (errno == EMFILE || errno == ENFILE) {
        tenon_fatal("cannot accept a connection: %m; raise the limit with ulimit -n");
    }
}

static void finish_dialling(ofi_socket *socket)
{
    int cause = 0;
    getsockopt(socket->descriptor, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    if (cause) {
        ofi_on_broken(socket, cause);
        return;
    }
    socket->state = OFI_CONNECTED;
    watch(EPOLL_CTL_MOD, socket->descriptor, EPOLLIN, socket);
    ofi_on_connected(socket);
}

static void on_timer(void)
{
    uint64_t expirations;
    if (read(timer, &expirations, sizeof expirations) < 0)
        return;
    tick_is_due = false;
    ofi_links_tick();
}

/* One event at a time, since handling it may close any socket. */
bool ofi_sockets_serve(int milliseconds)
{
    struct epoll_event event;
    int served = 0;
    while (served < EVENTS_AT_ONCE &&
           epoll_wait(events.descriptor, &event, 1, served ? 0 : milliseconds) == 1) {
        ofi_socket *socket = event.data.ptr;
        if (!socket)
            on_timer();
        else if (socket->state == OFI_LISTENING)
            accept_call(socket);
        else if (socket->state == OFI_DIALLING)
            finish_dialling(socket);
        else
            ofi_socket_read(socket);
        served++;
    }
    return served > 0;
}

void ofi_sockets_close_unlinked(void)
{
    tenon_list_for_each(entry, &sockets) {
        ofi_socket *socket = tenon_container_of(entry, ofi_socket, in_all);
        if (!socket->link)
            ofi_socket_close(socket);
    }
}

void ofi_sockets_close(void)
{
    tenon_list_for_each(entry, &sockets)
        ofi_socket_close(tenon_container_of(entry, ofi_socket, in_all));
    if (timer >= 0)
        close(timer);
    if (events.descriptor >= 0) {
        tenon_watch_remove(&events);
        close(events.descriptor);
    }
    timer = events.descriptor = -1;
}
