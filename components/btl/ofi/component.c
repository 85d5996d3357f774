#include "mca/component.h"
#include "base/clock.h"
#include "base/message.h"
#include "core/runtime/runtime.h"
#include "ofi.h"

struct ofi_settings ofi_settings;

static const mca_parameter_spec parameters[] = {
    MCA_STRING("provider", &ofi_settings.provider, "",
               "The libfabric providers that may be used, or after ^ those that may not; empty for any"),
    MCA_STRING("provider_exclude", &ofi_settings.provider_exclude, "",
               "The libfabric providers that may not be used"),
    MCA_STRING("if_include", &ofi_settings.if_include, "",
               "The interfaces to listen on, as names or networks such as 10.1.0.0/16; empty for all"),
    MCA_STRING("if_exclude", &ofi_settings.if_exclude, "", "The interfaces not to listen on"),
    MCA_SIZE("eager_limit", &ofi_settings.eager_limit, "128K", 256, 16 << 20,
             "Largest message that is sent before its receive is posted; longer ones are read with RMA"),
    MCA_INT("timeout", &ofi_settings.timeout, "60", 2, 86400,
            "Seconds after which a peer whose host does not answer has failed; a busy peer never fails"),
    MCA_BOOL("batching", &ofi_settings.batching, "true",
             "Whether a burst of small messages shares one packet"),
    {0},
};

static mca_btl_endpoint *connect_to(int peer)
{
    ofi_link *link = ofi_link_of(peer);
    return (mca_btl_endpoint *)(link ? link : ofi_call(peer));
}

/* Whether a transport that comes first serves the processes of this host. */
static bool host_is_served(void)
{
    const mca_btl_module *other;
    for (int i = 0; (other = mca_btl_at(i, NULL)) && other->connect != connect_to; i++) {
        if (other->memory || tenon_job.size == 1)
            return true;
    }
    return false;
}

static const char *open_ofi(void)
{
    bool spans_hosts = tenon_job.host_count > 1;
    if (!spans_hosts && host_is_served() && !mca_is_requested("btl", "ofi"))
        return NULL;
    ofi_advertise(spans_hosts);
    const char *failure = ofi_is_advertised() ? ofi_provider_load() : "no network interface is up";
    if (failure)
        tenon_fatal("the transport ofi is needed, but %s", failure);
    return NULL;
}

/* libfabric itself can wait for the first peer that needs it. */
static void expect_other_hosts(void)
{
    ofi_advertise(true);
}

/* The library asks this as it closes, which is the last chance to let peers know that they may exit. */
static bool has_unsent(void)
{
    ofi_links_report_received();
    /* A long read shows no other sign of life, and must not be taken for a deadlock. */
    return ofi_fetch_count > 0 || ofi_send_is_pending();
}

/* Closing a connection can destroy data that is still on its way, so wait until each peer has all of ours. */
static void linger(void)
{
    int64_t deadline = tenon_nanoseconds() + ofi_settings.timeout * INT64_C(1000000000);
    while (ofi_links_take_leave() && tenon_nanoseconds() < deadline) {
        ofi_sockets_serve(1);
        ofi_progress();
    }
}

static void close_ofi(void)
{
    ofi_progress_stop();
    ofi_sockets_close_unlinked();
    linger();
    ofi_helper_stop();
    ofi_sockets_close();
    ofi_rails_close();
    ofi_links_close();
    ofi_provider_close();
    ofi_addresses_close();
}

static const mca_btl_module table = {
    .size = sizeof table,
    .open = open_ofi,
    .close = close_ofi,
    .connect = connect_to,
    .reserve = ofi_reserve,
    .commit = ofi_commit,
    .send = ofi_send,
    .expose = ofi_expose,
    .fetch = ofi_fetch,
    .withdraw = ofi_withdraw,
    .forget_peer = ofi_link_forget,
    .expect_other_hosts = expect_other_hosts,
    .has_unsent = has_unsent,
};

MCA_COMPONENT(btl, ofi, .priority = 20, .summary = "Between hosts, through libfabric",
              .parameters = parameters, .table = &table);
