/* Launchers that speak PMIx: Tenon's mpiexec, prterun, Open MPI's mpiexec and srun --mpi=pmix. */
#include "base/memory.h"
#include "base/message.h"
#include "core/request/wait.h"
#include "core/runtime/runtime.h"
#include "framework/rte/channel.h"
#include "framework/rte/pmix_client.h"
#include "framework/rte/rte.h"
#include "mca/component.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CARD_KEY "tenon.card"

enum { FENCE_PENDING = 1 }; /* PMIx's own codes are 0 or less */
enum { LAUNCHER_VERDICT_SECONDS = 5 };

static mca_pmix_client pmix;
static int connection_count;
static bool is_connected;
static int *hosts; /* of each rank; NULL on one host */
static atomic_int fence_status;

static void check(pmix_status_t status, const char *action)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        tenon_fatal("cannot %s through the launcher: %s", action, pmix.Error_string(status));
}

static const char *launcher_query(void)
{
    const mca_channel *channel = mca_channel_inherited();
    return getenv("PMIX_NAMESPACE") || (channel && channel->is_tenon) ? NULL : "PMIX_NAMESPACE is not set";
}

static int get_number(pmix_rank_t rank, const char *key, int otherwise)
{
    pmix_value_t *value = mca_pmix_get_fact(&pmix, rank, key);
    int number = otherwise;
    if (value && value->type == PMIX_UINT32)
        number = (int)value->data.uint32;
    else if (value && value->type == PMIX_UINT16)
        number = value->data.uint16;
    else if (value && value->type == PMIX_BOOL)
        number = value->data.flag;
    mca_pmix_free_value(&pmix, value);
    return number;
}

/* Returns whether the job has a rank on this host. */
static bool mark_host(const char *name, int number, int size)
{
    pmix_proc_t *members = NULL;
    size_t count = 0;
    check(pmix.Resolve_peers(name, pmix.self.nspace, &members, &count), "list a host's ranks");
    for (size_t i = 0; i < count; i++)
        if (members[i].rank < (pmix_rank_t)size)
            hosts[members[i].rank] = number;
    pmix_free(members);
    return count > 0;
}

static void find_hosts(const mca_rte_job *job)
{
    char *names = NULL;
    check(pmix.Resolve_nodes(pmix.self.nspace, &names), "list the job's hosts");
    hosts = tenon_alloc_zeroed(job->size, sizeof *hosts);
    int count = 0;
    for (char *rest = names; rest;)
        count += mark_host(strsep(&rest, ","), count, job->size);
    pmix_free(names);
}

static void describe_job(mca_rte_job *job)
{
    job->name = pmix.self.nspace;
    job->rank = (int)pmix.self.rank;
    job->size = get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, 0);
    if (job->rank < 0 || job->rank >= job->size)
        tenon_fatal("the launcher made this process rank %d of %d", job->rank, job->size);
    job->universe_size = get_number(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE, job->size);
    job->app_number = get_number(pmix.self.rank, PMIX_APPNUM, 0);
    if (get_number(PMIX_RANK_WILDCARD, PMIX_LOCAL_SIZE, 0) != job->size)
        find_hosts(job);
    mca_rte_describe_hosts(job, hosts);
}

static void finalize(void)
{
    if (is_connected)
        pmix.Finalize(NULL, 0);
    is_connected = false;
}

static void close_at_exit(void)
{
    finalize();
    tenon_free(hosts);
    hosts = NULL;
}

static void launcher_connect(mca_rte_job *job)
{
    static mca_rte_job known;
    const char *problem = getenv("PMIX_NAMESPACE") ? NULL : mca_channel_find_pmix(mca_channel_inherited());
    if (!problem && !is_connected)
        problem = mca_pmix_connect(&pmix);
    if (problem)
        tenon_fatal("PMIX_NAMESPACE shows a launcher, but its PMIx server does not answer: %s", problem);
    is_connected = true;
    if (connection_count++ == 0) {
        known = *job;
        describe_job(&known);
        tenon_runtime_at_exit(close_at_exit);
    }
    *job = known;
}

/* PMIx loses memory at each start, so a process that reopens MPI stays connected until it exits. */
static void launcher_disconnect(void)
{
    if (connection_count == 1)
        finalize();
}

static int launcher_host_of(int rank)
{
    return hosts ? hosts[rank] : 0;
}

static void launcher_publish(const void *card, size_t bytes)
{
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)card, bytes}};
    check(pmix.Put(PMIX_GLOBAL, CARD_KEY, &value), "publish this rank's addresses");
    check(pmix.Commit(), "publish this rank's addresses");
}

static void note_fence_done(pmix_status_t status, void *unused)
{
    (void)unused;
    atomic_store_explicit(&fence_status, status, memory_order_release);
    tenon_wait_interrupt();
}

static bool fence_is_done(void *unused)
{
    (void)unused;
    return atomic_load_explicit(&fence_status, memory_order_acquire) != FENCE_PENDING;
}

/* It collects no cards: each is fetched when its rank is first contacted. */
static void launcher_fence(void)
{
    atomic_store_explicit(&fence_status, FENCE_PENDING, memory_order_relaxed);
    pmix_status_t status = pmix.Fence_nb(NULL, 0, NULL, 0, note_fence_done, NULL);
    if (status == PMIX_SUCCESS) {
        tenon_wait_until(fence_is_done, NULL, NULL);
        status = atomic_load_explicit(&fence_status, memory_order_relaxed);
    }
    /* A rank has probably died. The launcher knows why and will end the job, so its message should come
     * first. */
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        sleep(LAUNCHER_VERDICT_SECONDS);
    check(status, "wait for the other ranks");

    static bool has_met;
    const pmix_info_t news = {.key = MCA_RTE_STARTED_KEY, .value = {.type = PMIX_BOOL, .data.flag = true}};
    if (!has_met && pmix.self.rank == 0 && mca_rte_launcher_is_tenon(pmix.self.nspace))
        check(pmix.Job_control(&pmix.self, 1, &news, 1, NULL, NULL), "report the job's start");
    has_met = true;
}

static void *launcher_lookup(int rank, size_t *bytes)
{
    pmix_proc_t owner = pmix.self;
    owner.rank = rank;
    pmix_value_t *value = NULL;
    pmix_status_t status = pmix.Get(&owner, CARD_KEY, NULL, 0, &value);
    if (status != PMIX_SUCCESS || value->type != PMIX_BYTE_OBJECT)
        tenon_fatal("the launcher has no address for rank %d (%s); is that rank a Tenon program?", rank,
                    pmix.Error_string(status));
    *bytes = value->data.bo.size;
    void *card = tenon_duplicate(value->data.bo.bytes, *bytes);
    mca_pmix_free_value(&pmix, value);
    return card;
}

static void launcher_abort(int status, const char *text)
{
    /* Other launchers drop the text or bury it. */
    bool is_shown = is_connected && mca_rte_launcher_is_tenon(pmix.self.nspace);
    if (!is_shown)
        fprintf(stderr, "%s\n", text);
    if (is_connected && pmix.Abort(status, is_shown ? text : "see the message above", NULL, 0) && is_shown)
        fprintf(stderr, "%s\n", text);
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
    .abort = launcher_abort,
};

MCA_COMPONENT(rte, pmix, .priority = 50, .summary = "Launchers that speak PMIx", .table = &module);
