/* Polling, delivering, and sleeping. */
#include "base/clock.h"
#include "core/request/wait.h"
#include "ofi.h"

enum {
    /* A poll is a system call, which would slow shared memory down. So a network that has been quiet for this
     * long is polled at intervals, counted in spins because the clock costs too much as well. */
    QUIET_NS = 1000000,
    QUIET_INTERVAL_NS = 20000,
    LONGEST_STRIDE = 1024,
    SLEEPING_RAIL_LIMIT = OFI_ADDRESS_LIMIT
};

uint64_t ofi_poll_count;

/* Completed receives and fetches that have not been handed to the pml in full. */
static tenon_link arrived = TENON_EMPTY_LIST(arrived);
static bool is_inside;
static bool has_stopped;

static bool had_traffic;
static int64_t last_traffic_time;
static int64_t last_poll_time;
static int stride;
static int spins_to_skip;

static ofi_link *link_for(const ofi_packet *packet)
{
    if (packet->delivered == 0 && !ofi_packet_is_valid(&packet->head, packet->bytes))
        return NULL;
    ofi_link *link = packet->head.link < ofi_link_count ? ofi_links[packet->head.link] : NULL;
    return link && link->token == packet->head.token && link->state != OFI_LINK_ENDED ? link : NULL;
}

static void recycle(ofi_packet *packet)
{
    tenon_list_remove(&packet->operation.queue);
    pthread_mutex_lock(&ofi_lock);
    ofi_packet_post(packet);
    pthread_mutex_unlock(&ofi_lock);
}

/* Returns false if the pml would rather return to the application. */
static bool deliver_records(ofi_link *link, ofi_packet *packet)
{
    size_t end = packet->bytes - sizeof packet->head;
    bool wants_more = true;
    while (wants_more && packet->delivered < end) {
        const ofi_record *record = (const ofi_record *)(packet->records + packet->delivered);
        packet->delivered += ofi_record_size(record->bytes);
        if (link->peer >= 0 && !has_stopped)
            wants_more = mca_btl_deliver(link->peer, record->header, record + 1, record->bytes);
    }
    if (packet->delivered == end) {
        recycle(packet);
        link->received++;
        ofi_link_end_if_over(link);
    }
    return wants_more;
}

/* Packets take their buffers in order but may complete in any, so one may have to wait for its turn. */
static bool deliver_arrived(void)
{
    bool delivered = false;
    tenon_list_for_each(entry, &arrived) {
        ofi_operation *operation = ofi_operation_at(entry);
        if (operation->kind == OFI_FETCH) {
            tenon_list_remove(entry);
            ofi_fetch_finish(operation);
            delivered = true;
            continue;
        }
        ofi_packet *packet = (ofi_packet *)operation;
        ofi_link *link = link_for(packet);
        if (!link || (int32_t)(packet->head.sequence - link->received) < 0) {
            recycle(packet);
        } else if (link->state != OFI_LINK_OPEN) {
            /* It has overtaken the welcome. */
            delivered |= ofi_sockets_serve(0);
        } else if (packet->head.sequence == link->received) {
            delivered = true;
            if (!deliver_records(link, packet))
                break;
        }
    }
    return delivered;
}

static bool exchange_with_libfabric(bool harvesting, bool *needs_sweep)
{
    pthread_mutex_lock(&ofi_lock);
    bool worked = ofi_send_backlog();
    ofi_fetches_retry();
    if (harvesting && tenon_list_is_empty(&ofi_completed))
        worked |= ofi_rails_harvest();
    while (!tenon_list_is_empty(&ofi_completed))
        tenon_list_append(&arrived, tenon_list_take_first(&ofi_completed));
    *needs_sweep = ofi_links_need_sweep;
    pthread_mutex_unlock(&ofi_lock);
    return worked;
}

bool ofi_progress(void)
{
    /* While the last poll's packets last, there is no need to ask for more. */
    static bool was_delivering;
    bool needs_sweep;
    bool worked = exchange_with_libfabric(!was_delivering || tenon_list_is_empty(&arrived), &needs_sweep);
    ofi_poll_count++;
    was_delivering = deliver_arrived();
    if (was_delivering) {
        /* Answers leave now, and the application's next send does not count as following them. */
        pthread_mutex_lock(&ofi_lock);
        ofi_send_backlog();
        pthread_mutex_unlock(&ofi_lock);
        ofi_poll_count++;
    }
    if (needs_sweep)
        ofi_links_sweep();
    return worked || was_delivering || needs_sweep;
}

static void plan_next_poll(bool worked)
{
    if (worked || ofi_exposure_count > 0 || ofi_fetch_count > 0) {
        had_traffic = true;
        return;
    }
    int64_t now = tenon_nanoseconds();
    if (had_traffic)
        last_traffic_time = now;
    had_traffic = false;
    if (now - last_traffic_time < QUIET_NS || now - last_poll_time > 4 * (int64_t)QUIET_INTERVAL_NS)
        stride = 0;
    else if (now - last_poll_time < QUIET_INTERVAL_NS)
        stride = (int)tenon_min(2 * stride + 1, LONGEST_STRIDE);
    last_poll_time = now;
    spins_to_skip = stride;
}

static TENON_NOINLINE bool poll_now(void)
{
    if (is_inside)
        return false;
    is_inside = true;
    bool worked = ofi_progress();
    is_inside = false;
    plan_next_poll(worked);
    return worked;
}

static bool poll_if_due(void)
{
    if (spins_to_skip > 0) {
        spins_to_skip--;
        return false;
    }
    return poll_now();
}

void ofi_serve_sockets(void)
{
    if (is_inside)
        return;
    is_inside = true;
    ofi_sockets_serve(0);
    ofi_links_sweep();
    is_inside = false;
}

static void end_skipping(tenon_watch *watch)
{
    (void)watch;
    spins_to_skip = 0;
}

/* Only while the process sleeps: a socket that someone watches costs each of its senders more. */
static tenon_watch watches[SLEEPING_RAIL_LIMIT];
static int watch_count;

static bool prepare_sleep(void)
{
    bool quiet = true;
    pthread_mutex_lock(&ofi_lock);
    for (ofi_rail *rail = ofi_rails; rail && quiet; rail = rail->next) {
        quiet = watch_count < SLEEPING_RAIL_LIMIT && ofi_rail_prepare_sleep(rail);
        if (quiet) {
            watches[watch_count] = (tenon_watch){rail->wait_descriptor, end_skipping};
            tenon_watch_add(&watches[watch_count++]);
        }
    }
    pthread_mutex_unlock(&ofi_lock);
    spins_to_skip = 0;
    return quiet;
}

static void end_sleep(void)
{
    while (watch_count > 0)
        tenon_watch_remove(&watches[--watch_count]);
    spins_to_skip = 0;
}

static const tenon_poller poller = {
    .poll = poll_if_due, .prepare_sleep = prepare_sleep, .end_sleep = end_sleep};

void ofi_expect_traffic(void)
{
    static bool is_polling;
    had_traffic = true;
    spins_to_skip = 0;
    if (tenon_unlikely(!is_polling && !has_stopped)) {
        is_polling = true;
        tenon_poller_add(&poller);
    }
}

void ofi_progress_stop(void)
{
    has_stopped = true;
    tenon_poller_remove(&poller);
}
