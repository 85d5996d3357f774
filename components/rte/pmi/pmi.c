/* Launchers that speak PMI-1 on an inherited socket: Hydra, and Tenon's mpiexec. It needs no library and no
 * thread, so it is preferred where a launcher offers both this and PMIx. */
#include "base/memory.h"
#include "base/message.h"
#include "components/rte/pmi/host_map.h"
#include "core/request/wait.h"
#include "core/runtime/runtime.h"
#include "framework/rte/channel.h"
#include "framework/rte/rte.h"
#include "mca/component.h"

#include <stdlib.h>
#include <string.h>

/* A card is cut into values that every launcher can hold. The first character tells whether more follow. */
enum { PIECE_DIGITS = 960, MORE_PIECES = '+', LAST_PIECE = '.' };

static mca_channel *channel;
static mca_rte_job known;
static char *store; /* the name of the job's key-value store */
static int *hosts;  /* of each rank; NULL on one host */
static bool is_connected;

static const char *launcher_query(void)
{
    channel = mca_channel_inherited();
    return channel ? NULL : "PMI_FD names no socket";
}

/* Frees the answer, which must report success. */
static void check(char *answer, const char *action)
{
    if (mca_channel_number(answer, "rc", 0) != 0)
        tenon_fatal("cannot %s: the launcher answered \"%s\"", action, answer);
    tenon_free(answer);
}

static char *take_field(char *answer, const char *name)
{
    char *value = mca_channel_number(answer, "rc", 0) == 0 ? mca_channel_field(answer, name) : NULL;
    tenon_free(answer);
    return value;
}

static int take_number(char *answer, const char *name)
{
    int number = mca_channel_number(answer, name, -1);
    tenon_free(answer);
    return number;
}

static int number_from_environment(const char *name)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : -1;
}

static void describe_job(mca_rte_job *job)
{
    job->rank = number_from_environment("PMI_RANK");
    job->size = number_from_environment("PMI_SIZE");
    store = take_field(mca_channel_ask(channel, "cmd=get_my_kvsname"), "kvsname");
    if (job->rank < 0 || job->rank >= job->size || !store)
        tenon_fatal("PMI_FD shows a launcher, but PMI_RANK, PMI_SIZE or the job's name is missing");
    job->name = store;
    job->app_number = (int)tenon_max(take_number(mca_channel_ask(channel, "cmd=get_appnum"), "appnum"), 0);
    int universe_size = take_number(mca_channel_ask(channel, "cmd=get_universe_size"), "size");
    job->universe_size = (int)tenon_max(universe_size, job->size);
    if (!channel->is_tenon) {
        char *mapping = take_field(
            mca_channel_ask(channel, "cmd=get kvsname=%s key=PMI_process_mapping", store), "value");
        hosts = host_map_read(mapping ? mapping : "", job->size);
        tenon_free(mapping);
    }
    mca_rte_describe_hosts(job, hosts);
}

static void finalize(void)
{
    if (is_connected)
        tenon_free(mca_channel_ask(channel, "cmd=finalize"));
    is_connected = false;
}

static void close_at_exit(void)
{
    finalize();
    tenon_free(hosts);
    hosts = NULL;
    tenon_free(store);
}

static void launcher_connect(mca_rte_job *job)
{
    if (!is_connected)
        check(mca_channel_ask(channel, "cmd=init pmi_version=1 pmi_subversion=1"), "join the job");
    is_connected = true;
    if (!store) {
        known = *job;
        describe_job(&known);
        tenon_runtime_at_exit(close_at_exit);
    }
    *job = known;
}

/* Other launchers close the socket on this command, so it waits for the exit: MPI may yet be reopened. */
static void launcher_disconnect(void)
{
    if (channel->is_tenon)
        finalize();
}

static int launcher_host_of(int rank)
{
    return hosts ? hosts[rank] : 0;
}

static void launcher_publish(const void *card, size_t bytes)
{
    char *digits = mca_channel_encode(card, bytes);
    for (size_t at = 0; at < 2 * bytes; at += PIECE_DIGITS) {
        int mark = at + PIECE_DIGITS < 2 * bytes ? MORE_PIECES : LAST_PIECE;
        check(mca_channel_ask(channel, "cmd=put kvsname=%s key=tenon-%d-%zu value=%c%.*s", store, known.rank,
                              at, mark, PIECE_DIGITS, digits + at),
              "publish this rank's addresses");
    }
    tenon_free(digits);
}

static bool fence_is_done(void *unused)
{
    (void)unused;
    return mca_channel_check_barrier(channel, false);
}

static void read_fence_reply(tenon_watch *watch)
{
    (void)watch;
    mca_channel_check_barrier(channel, false);
}

static void launcher_fence(void)
{
    static bool has_met;
    channel->barrier_passed = false;
    mca_channel_send(channel, "cmd=barrier_in");

    /* No message can be sent before the first fence, and spinning would slow the ranks that are starting. */
    if (!mca_channel_check_barrier(channel, !has_met)) {
        tenon_watch watch = {.descriptor = channel->descriptor, .ready = read_fence_reply};
        tenon_watch_add(&watch);
        tenon_wait_until(fence_is_done, NULL, NULL);
        tenon_watch_remove(&watch);
    }
    has_met = true;
}

static void *launcher_lookup(int rank, size_t *bytes)
{
    char *digits = NULL;
    bool more = true;
    for (size_t at = 0; more; at += PIECE_DIGITS) {
        char *piece = take_field(
            mca_channel_ask(channel, "cmd=get kvsname=%s key=tenon-%d-%zu", store, rank, at), "value");
        if (!piece || !*piece)
            tenon_fatal("the launcher has no address for rank %d; is that rank a Tenon program?", rank);
        more = piece[0] == MORE_PIECES;
        tenon_string_append(&digits, "%s", piece + 1);
        tenon_free(piece);
    }
    void *card = mca_channel_decode(digits, bytes);
    if (!card)
        tenon_fatal("the launcher gave a damaged address for rank %d", rank);
    tenon_free(digits);
    return card;
}

static const mca_rte_module module = {
    .size = sizeof module,
    .query = launcher_query,
    .connect = launcher_connect,
    .disconnect = launcher_disconnect,
    .host_of = launcher_host_of,
    .publish = launcher_publish,
    .fence = launcher_fence,
    .lookup = launcher_lookup,
    .abort = mca_channel_abort,
};

MCA_COMPONENT(rte, pmi, .priority = 60, .summary = "Launchers that speak PMI-1", .table = &module);
