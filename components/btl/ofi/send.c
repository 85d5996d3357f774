/* Sending fragments. One that follows a pause leaves at once. Those of a burst share a packet, which leaves
 * when it is full, at the next poll, or, if the application has gone off to compute, from a helper thread. */
#include "base/clock.h"
#include "base/copy.h"
#include "base/message.h"
#include "core/request/wait.h"
#include "ofi.h"

#include <rdma/fi_endpoint.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
    PACKETS_PER_LINK = 4,
    /* Sends that are closer together than this, with no poll between them, are a burst. */
    BURST_GAP_NS = 4000,
    BATCH_BYTES = 60 * 1024,
    FIRST_DELAY_NS = 300000,
    RETRY_DELAY_NS = 900000,
    HELPER_SLICE_NS = 100000
};

/* The links that have queued packets. */
static tenon_link backlog = TENON_EMPTY_LIST(backlog);
/* Over all links that have not ended. Until a send completes, a provider may need progress to finish it. */
static int packets_held;

static struct {
    pthread_t thread;
    int timer;
    bool is_armed;
    bool must_stop;
} helper = {.timer = -1};

static void arm_timer(long nanoseconds)
{
    helper.is_armed = true;
    timerfd_settime(helper.timer, 0, &(struct itimerspec){.it_value.tv_nsec = nanoseconds}, NULL);
}

/* From Linux 6.12, a thread with a short slice may interrupt the computation that shares its CPU. */
static void ask_for_short_slice(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes;
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = HELPER_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void *run_helper(void *unused)
{
    ask_for_short_slice();
    for (bool stopping = false; !stopping;) {
        uint64_t expirations;
        if (read(helper.timer, &expirations, sizeof expirations) < 0)
            continue;
        pthread_mutex_lock(&ofi_lock);
        stopping = helper.must_stop;
        helper.is_armed = false;
        bool completed = false;
        if (packets_held > 0) {
            ofi_send_backlog();
            completed = ofi_rails_harvest();
        }
        if (packets_held > 0)
            arm_timer(completed ? FIRST_DELAY_NS : RETRY_DELAY_NS);
        pthread_mutex_unlock(&ofi_lock);
        if (completed)
            tenon_wait_interrupt();
    }
    return unused;
}

static TENON_COLD void start_helper(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    helper.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (helper.timer < 0 || pthread_create(&helper.thread, NULL, run_helper, NULL) != 0)
        tenon_fatal("cannot start the network's helper thread; see ulimit -n and -u");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setname_np(helper.thread, "tenon-ofi");
}

void ofi_helper_stop(void)
{
    if (helper.timer < 0)
        return;
    pthread_mutex_lock(&ofi_lock);
    helper.must_stop = true;
    arm_timer(1);
    pthread_mutex_unlock(&ofi_lock);
    pthread_join(helper.thread, NULL);
    close(helper.timer);
    helper.timer = -1;
}

bool ofi_send_is_pending(void)
{
    pthread_mutex_lock(&ofi_lock);
    bool is_pending = packets_held > 0;
    pthread_mutex_unlock(&ofi_lock);
    return is_pending;
}

static void leave_rest_to_helper(void)
{
    if (helper.is_armed || packets_held == 0)
        return;
    if (helper.timer < 0)
        start_helper();
    arm_timer(FIRST_DELAY_NS);
}

void ofi_send_completed(ofi_packet *packet, int error)
{
    ofi_link *link = packet->operation.link;
    ofi_packet_give_back(packet);
    link->packets_held--;
    link->has_connected |= !error;
    if (link->state != OFI_LINK_ENDED)
        packets_held--;
    if (error)
        link->error = error;
    ofi_links_need_sweep |= error || link->state == OFI_LINK_ENDED;
}

static ofi_packet *take_queued(ofi_link *link)
{
    ofi_packet *packet = (ofi_packet *)ofi_operation_at(tenon_list_take_first(&link->queued));
    if (tenon_list_is_empty(&link->queued))
        tenon_list_remove(&link->in_backlog);
    return packet;
}

void ofi_send_drop_queued(ofi_link *link)
{
    while (!tenon_list_is_empty(&link->queued))
        ofi_send_completed(take_queued(link), 0);
    packets_held -= link->packets_held;
}

/* Even an injected packet asks for a completion, since nothing else shows that the provider is rid of it. */
static ssize_t transmit(ofi_link *link, ofi_packet *packet)
{
    struct iovec data = {&packet->head, packet->bytes};
    void *descriptor = ofi_descriptor(packet->region);
    struct fi_msg message = {
        .msg_iov = &data, .desc = &descriptor, .iov_count = 1, .addr = link->address, .context = packet};
    uint64_t inject = packet->bytes <= link->rail->info->tx_attr->inject_size ? FI_INJECT : 0;
    return fi_sendmsg(link->rail->endpoint, &message, FI_COMPLETION | FI_INJECT_COMPLETE | inject);
}

static bool send_queued(ofi_link *link)
{
    bool sent = false;
    while (!tenon_list_is_empty(&link->queued)) {
        ssize_t error = transmit(link, (ofi_packet *)ofi_operation_at(link->queued.next));
        if (error == -FI_EAGAIN)
            break;
        ofi_packet *packet = take_queued(link);
        if (error)
            ofi_send_completed(packet, (int)-error);
        sent = true;
    }
    return sent;
}

bool ofi_send_backlog(void)
{
    bool sent = false;
    tenon_list_for_each(entry, &backlog)
        sent |= send_queued(tenon_container_of(entry, ofi_link, in_backlog));
    return sent;
}

static ofi_packet *queue_packet(ofi_link *link)
{
    ofi_packet *packet = ofi_packet_take(link->rail);
    packet->operation.kind = OFI_SEND;
    packet->operation.link = link;
    packet->head = link->next_head;
    packet->bytes = sizeof packet->head;
    link->next_head.sequence++;
    link->packets_held++;
    packets_held++;
    if (tenon_list_is_empty(&link->queued))
        tenon_list_append(&backlog, &link->in_backlog);
    tenon_list_append(&link->queued, &packet->operation.queue);
    return packet;
}

void ofi_send_greeting(ofi_link *link)
{
    queue_packet(link);
    send_queued(link);
    leave_rest_to_helper();
}

static ofi_packet *last_queued(const ofi_link *link)
{
    return tenon_list_is_empty(&link->queued) ? NULL : (ofi_packet *)ofi_operation_at(link->queued.previous);
}

static ofi_record *next_record(ofi_packet *packet)
{
    return (ofi_record *)(packet->records + (packet->bytes - sizeof packet->head));
}

/* The library may still answer a peer that has left. */
static uint64_t nowhere[OFI_FRAGMENT_LIMIT / sizeof(uint64_t)];

/* On success, the lock stays held until the commit. */
void *ofi_reserve(mca_btl_endpoint *endpoint, size_t bytes)
{
    ofi_link *link = (ofi_link *)endpoint;
    if (tenon_unlikely(link->state != OFI_LINK_OPEN))
        return link->state == OFI_LINK_ENDED ? nowhere : NULL;

    pthread_mutex_lock(&ofi_lock);
    ofi_packet *packet = last_queued(link);
    if (!packet || packet->bytes + ofi_record_size(bytes) > OFI_PACKET_LIMIT)
        packet = link->packets_held < PACKETS_PER_LINK ? queue_packet(link) : NULL;
    if (packet)
        return next_record(packet) + 1;
    pthread_mutex_unlock(&ofi_lock);
    ofi_expect_traffic();
    return NULL;
}

static bool should_wait_for_more(const ofi_link *link, const ofi_packet *packet, bool is_first_record)
{
    if (packet->bytes >= BATCH_BYTES || !ofi_settings.batching)
        return false;
    return !is_first_record || (link->last_send_poll == ofi_poll_count &&
                                tenon_nanoseconds() - link->last_send_time < BURST_GAP_NS);
}

void ofi_commit(mca_btl_endpoint *endpoint, mca_btl_header header, size_t bytes)
{
    ofi_link *link = (ofi_link *)endpoint;
    if (tenon_unlikely(link->state == OFI_LINK_ENDED))
        return;

    ofi_packet *packet = last_queued(link);
    bool is_first_record = packet->bytes == sizeof packet->head;
    ofi_record *record = next_record(packet);
    *record = (ofi_record){.header = header, .bytes = bytes};
    for (size_t i = bytes; i % 8 != 0; i++)
        ((char *)(record + 1))[i] = 0;
    packet->bytes += ofi_record_size(bytes);

    if (!should_wait_for_more(link, packet, is_first_record)) {
        send_queued(link);
        /* Usually the completion is there already, and the helper can sleep on. */
        ofi_rails_harvest();
        link->last_send_poll = ofi_poll_count;
        link->last_send_time = tenon_nanoseconds();
    }
    leave_rest_to_helper();
    pthread_mutex_unlock(&ofi_lock);
    if (is_first_record)
        ofi_expect_traffic();
}

bool ofi_send(mca_btl_endpoint *endpoint, mca_btl_header header, const void *payload, size_t bytes)
{
    void *room = ofi_reserve(endpoint, bytes);
    if (!room)
        return false;
    tenon_copy(room, payload, bytes);
    ofi_commit(endpoint, header, bytes);
    return true;
}
