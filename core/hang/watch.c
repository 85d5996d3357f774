/* A rank's own part: it answers questions, reports its own long waits, and looks for a deadlock.
 *
 * The search asks the ranks one at a time, so a busy rank costs it one unanswered question. It ends with a
 * report when two rounds find every rank stuck, with nothing having happened in any of them in between. Each
 * rank polls before it answers, so a message in flight during the first round would show in the second. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/message.h"
#include "core/hang/private.h"
#include "core/object/call.h"
#include "core/runtime/private.h"
#include "mca/parameter.h"

#include <errno.h>
#include <execinfo.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const int64_t STUCK_AFTER_NS = 1000000000;
static const int64_t BETWEEN_ROUNDS_NS = 500000000;

enum { FRAME_LIMIT = 48 };
enum { DEADLOCK_REPORT, DEADLOCK_ABORT, DEADLOCK_IGNORE };

static int on_deadlock;
static int report_after_seconds;
static const mca_parameter_spec parameters[] = {
    MCA_CHOICE("mpi_deadlock", &on_deadlock, "report", "report,abort,ignore",
               "What to do when every rank of a one-host job waits for another"),
    MCA_INT("mpi_hang_report_seconds", &report_after_seconds, "0", 0, INT32_MAX,
            "A rank that waits this long in one call says what for; 0 for never"),
    {0},
};
MCA_LIBRARY_PARAMETERS(parameters);

static tenon_watch line = {.descriptor = -1};
static uint64_t own_job;
static bool is_finalizing;
static int open_ports;

static struct {
    hang_snapshot *snapshots;
    /* Who has been asked and has not answered, or -1. */
    int asked;
    int round;
    uint64_t own_activity;
    int64_t next_round_at;
    bool has_reported;
} search = {.asked = -1};

static bool may_meet_other_jobs(void)
{
    return open_ports > 0 || tenon_peer_knows_other_jobs();
}

static bool only_a_rank_can_end(const tenon_object *subject)
{
    if (subject && subject->kind == TENON_KIND_REQUEST) {
        subject = ((const tenon_request *)subject)->owner;
        return subject && subject->kind != TENON_KIND_FILE;
    }
    return subject;
}

static hang_state own_state(void)
{
    if (tenon_poll_all())
        tenon_sleep_activity++;
    if (may_meet_other_jobs() || tenon_list_is_empty(&tenon_sleepers) || tenon_transports_have_unsent())
        return HANG_BUSY;
    if (is_finalizing)
        return HANG_FINALIZED;
    int sleeping = 0;
    tenon_list_for_each(link, &tenon_sleepers) {
        const tenon_sleeper *sleeper = tenon_container_of(link, tenon_sleeper, link);
        if (!only_a_rank_can_end(sleeper->subject) || sleeper->done(sleeper->context))
            return HANG_BUSY;
        sleeping++;
    }
    return !tenon_this_call.holds_lock || sleeping == tenon_hang_application_threads() ? HANG_STUCK
                                                                                       : HANG_BUSY;
}

static void add_details(hang_snapshot *snapshot, const tenon_sleeper *sleeper)
{
    void *frames[FRAME_LIMIT];
    tenon_sleeper self = {.call = tenon_this_call.name};
    if (!sleeper || sleeper->thread == &tenon_this_call) {
        self = sleeper ? *sleeper : self;
        self.frames = frames;
        self.frame_count = backtrace(frames, FRAME_LIMIT);
        sleeper = &self;
    }
    if (is_finalizing)
        snprintf(snapshot->doing, HANG_TEXT_BYTES, "%s", sleeper->call);
    else
        tenon_hang_describe(snapshot, sleeper->call, sleeper->subject);
    tenon_hang_find_site(sleeper->frames, sleeper->frame_count, snapshot->site);
}

static void take_snapshot(hang_snapshot *snapshot, bool with_details)
{
    memset(snapshot, 0, sizeof *snapshot);
    snapshot->rank = tenon_job.rank;
    snapshot->state = own_state();
    snapshot->activity = tenon_sleep_activity;
    if (with_details)
        add_details(snapshot, tenon_list_is_empty(&tenon_sleepers)
                                  ? NULL
                                  : tenon_container_of(tenon_sleepers.next, tenon_sleeper, link));
}

/* Looking for a deadlock */

static void end_search(void)
{
    tenon_free(search.snapshots);
    search.snapshots = NULL;
    search.next_round_at = tenon_nanoseconds() + BETWEEN_ROUNDS_NS;
}

static void conclude(void)
{
    bool any_is_stuck = false;
    for (int rank = 0; rank < tenon_job.size; rank++)
        any_is_stuck |= search.snapshots[rank].state == HANG_STUCK;
    if (any_is_stuck) {
        char *report = tenon_hang_compose(search.snapshots, tenon_job.size);
        const char *headline = "deadlock: every rank waits in MPI, and no message is in flight";
        if (on_deadlock == DEADLOCK_ABORT)
            tenon_fatal("%s%s", headline, report);
        fprintf(stderr, "tenon: %s%s\n  The job keeps running; --mca mpi_deadlock abort would end it.\n",
                headline, report);
        tenon_free(report);
        search.has_reported = true;
    }
    end_search();
}

/* Returns whether the search goes on. */
static bool record(const hang_snapshot *snapshot)
{
    hang_snapshot *earlier = &search.snapshots[snapshot->rank];
    bool is_unchanged = earlier->state == snapshot->state && earlier->activity == snapshot->activity;
    /* The search belongs to the lowest rank that lives. */
    if (snapshot->state == HANG_BUSY || (search.round > 0 && !is_unchanged) ||
        (snapshot->rank < tenon_job.rank && snapshot->state != HANG_GONE)) {
        end_search();
        return false;
    }
    *earlier = *snapshot;
    return true;
}

static uint64_t network_namespace(void)
{
    struct stat file;
    return stat("/proc/self/ns/net", &file) == 0 ? file.st_ino : 0;
}

/* A rank that has no socket here has exited, unless its socket is where we cannot see it. */
static bool has_listened_here(int rank)
{
    size_t bytes = 0;
    const uint64_t *theirs = tenon_card_get(rank, "hang", &bytes);
    return bytes == sizeof *theirs && *theirs != 0 && *theirs == network_namespace();
}

static void ask_from(int rank)
{
    for (; rank < tenon_job.size; rank++) {
        hang_snapshot snapshot = {.rank = rank, .state = HANG_GONE};
        if (rank == tenon_job.rank) {
            take_snapshot(&snapshot, search.round > 0);
        } else {
            int error = tenon_hang_ask(line.descriptor, own_job, rank, search.round > 0);
            if (error == 0) {
                search.asked = rank;
                return;
            }
            if (error != ECONNREFUSED || !has_listened_here(rank))
                snapshot.state = HANG_BUSY;
        }
        if (!record(&snapshot))
            return;
    }
    if (search.round++ > 0)
        conclude();
    search.next_round_at = tenon_nanoseconds() + BETWEEN_ROUNDS_NS;
}

static void advance_search(int64_t now)
{
    if (search.own_activity != tenon_sleep_activity) {
        search.own_activity = tenon_sleep_activity;
        search.has_reported = false;
        end_search();
        search.next_round_at = now + STUCK_AFTER_NS;
    }
    if (search.has_reported || now < search.next_round_at)
        return;
    if (search.asked >= 0) {
        /* It may have exited without answering. */
        if (tenon_hang_is_listening(own_job, search.asked))
            return;
        search.asked = -1;
        end_search();
    }
    if (tenon_job.rank > 0 && tenon_hang_is_listening(own_job, 0))
        return;
    if (!search.snapshots) {
        search.snapshots = tenon_alloc_zeroed(tenon_job.size, sizeof *search.snapshots);
        search.round = 0;
    }
    ask_from(0);
}

static void serve_line(tenon_watch *watch)
{
    hang_packet packet;
    while (tenon_hang_receive(watch->descriptor, &packet)) {
        if (packet.is_question) {
            hang_snapshot snapshot;
            take_snapshot(&snapshot, packet.question.wants_details);
            tenon_hang_answer(watch->descriptor, &packet, &snapshot);
        } else if (search.asked >= 0 && packet.snapshot.rank == search.asked) {
            search.asked = -1;
            if (search.snapshots && record(&packet.snapshot))
                ask_from(packet.snapshot.rank + 1);
        }
    }
}

static void report_long_wait(const tenon_sleeper *sleeper)
{
    hang_snapshot snapshot = {0};
    add_details(&snapshot, sleeper);
    tenon_message("has waited %d s in %s%s%s%s%s", report_after_seconds, snapshot.doing,
                  *snapshot.site ? "\n      called from " : "", snapshot.site,
                  *snapshot.near_miss ? "\n      " : "", snapshot.near_miss);
}

void tenon_hang_tick(tenon_sleeper *sleeper)
{
    int64_t now = tenon_nanoseconds();
    int64_t waited = now - sleeper->idle_since;
    /* Another thread may answer for this one. */
    if (tenon_this_call.holds_lock && waited > STUCK_AFTER_NS && !sleeper->frames) {
        sleeper->frames = tenon_alloc(FRAME_LIMIT * sizeof(void *));
        sleeper->frame_count = backtrace(sleeper->frames, FRAME_LIMIT);
    }
    if (report_after_seconds > 0 && !sleeper->is_reported && waited / 1000000000 >= report_after_seconds) {
        sleeper->is_reported = true;
        report_long_wait(sleeper);
    }
    if (on_deadlock != DEADLOCK_IGNORE && line.descriptor >= 0 && tenon_job.host_count == 1 &&
        !may_meet_other_jobs() && tenon_runtime_is_open())
        advance_search(now);
}

static void close_line(void)
{
    end_search();
    tenon_watch_remove(&line);
    close(line.descriptor);
    line.descriptor = -1;
}

void tenon_hang_open(void)
{
    own_job = tenon_peer_name(tenon_job.rank).job;
    line = (tenon_watch){tenon_hang_socket(own_job, tenon_job.rank), serve_line};
    if (line.descriptor < 0)
        return;
    tenon_watch_add(&line);
    tenon_runtime_at_exit(close_line);
    uint64_t where = network_namespace();
    tenon_card_put("hang", &where, sizeof where);
}

void tenon_hang_set_finalizing(bool finalizing)
{
    is_finalizing = finalizing;
}

void tenon_hang_count_ports(int change)
{
    open_ports += change;
}
