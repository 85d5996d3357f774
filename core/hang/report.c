/* From the snapshots of a job's ranks to one short text. */
#include "base/memory.h"
#include "core/hang/private.h"

#include <string.h>

enum { SHOWN_GROUPS = 32, SHOWN_NEAR_MISSES = 3, SHOWN_CYCLE = 16, UNGROUPED = -1 };

typedef struct report {
    const hang_snapshot *ranks;
    int size;
    /* For each rank, the first rank of its group. */
    int *leaders;
    char *text;
} report;

static bool is_alike(const hang_snapshot *a, const hang_snapshot *b, bool relatively)
{
    return a->state == b->state && strcmp(a->site, b->site) == 0 &&
           strcmp(relatively ? a->doing_relatively : a->doing, relatively ? b->doing_relatively : b->doing) ==
               0;
}

static int count_alike(const report *job, int leader, bool relatively)
{
    int count = 0;
    for (int rank = leader; rank < job->size; rank++)
        count +=
            job->leaders[rank] == UNGROUPED && is_alike(&job->ranks[leader], &job->ranks[rank], relatively);
    return count;
}

static void append_members(report *job, int leader)
{
    for (int rank = leader; rank < job->size; rank++) {
        if (job->leaders[rank] != leader)
            continue;
        int last = rank;
        while (last + 1 < job->size && job->leaders[last + 1] == leader)
            last++;
        tenon_string_append(&job->text, "%s%d", rank == leader ? "" : ",", rank);
        if (last > rank)
            tenon_string_append(&job->text, "-%d", last);
        rank = last;
    }
}

static const char *phrase_for(hang_state state)
{
    switch (state) {
    case HANG_SILENT:
        return "outside MPI, or stopped";
    case HANG_GONE:
        return "not started in MPI, or exited";
    case HANG_BUSY:
        return "active in ";
    default:
        return "in ";
    }
}

static void append_group(report *job, int leader)
{
    /* Two ranks are clearer by number than by distance. */
    int relative_count = count_alike(job, leader, true);
    bool relatively = relative_count > 2 && relative_count > count_alike(job, leader, false);
    const hang_snapshot *first = &job->ranks[leader];
    int count = 0;
    for (int rank = leader; rank < job->size; rank++) {
        if (job->leaders[rank] == UNGROUPED && is_alike(first, &job->ranks[rank], relatively)) {
            job->leaders[rank] = leader;
            count++;
        }
    }
    tenon_string_append(&job->text, "\n  rank%s ", count > 1 ? "s" : "");
    append_members(job, leader);
    tenon_string_append(&job->text, ": %s%s", phrase_for(first->state),
                        relatively ? first->doing_relatively : first->doing);
    if (*first->site)
        tenon_string_append(&job->text, "\n      called from %s", first->site);

    for (int rank = leader, shown = 0; rank < job->size && shown < SHOWN_NEAR_MISSES; rank++) {
        if (job->leaders[rank] == leader && *job->ranks[rank].near_miss) {
            tenon_string_append(&job->text, "\n      at rank %d, %s", rank, job->ranks[rank].near_miss);
            shown++;
        }
    }
}

/* The first rank that this one waits for, or -1. A collective call waits for a member that is not in it. */
static int awaited_by(const report *job, int rank)
{
    const hang_snapshot *waiter = &job->ranks[rank];
    if (waiter->state != HANG_STUCK)
        return -1;
    for (int i = 0; i < waiter->awaited_count; i++) {
        if (waiter->awaited[i] >= 0 && waiter->awaited[i] < job->size)
            return waiter->awaited[i];
    }
    for (int i = 0; i < tenon_min(waiter->member_count, job->size); i++) {
        int64_t member = waiter->first_member + (int64_t)i * waiter->member_stride;
        if (member >= 0 && member < job->size && strcmp(job->ranks[member].doing, waiter->doing) != 0)
            return (int)member;
    }
    return -1;
}

static void append_cycle(report *job, int start)
{
    tenon_string_append(&job->text, "\n  cycle: %d", start);
    int length = 0;
    for (int rank = awaited_by(job, start); rank != start; rank = awaited_by(job, rank)) {
        if (++length < SHOWN_CYCLE)
            tenon_string_append(&job->text, " -> %d", rank);
    }
    tenon_string_append(&job->text, "%s -> %d (each waits for the next)",
                        length >= SHOWN_CYCLE ? " -> ..." : "", start);
}

/* Follows the waits from each rank in turn, to a cycle or else to a rank that has finished. */
static void append_cause(report *job)
{
    int *visited_from = tenon_alloc_zeroed(job->size, sizeof(int));
    int waiter = -1;
    int cycle = -1;
    for (int start = 0; start < job->size && cycle < 0; start++) {
        int rank = start;
        while (rank >= 0 && !visited_from[rank]) {
            visited_from[rank] = start + 1;
            int next = awaited_by(job, rank);
            bool has_finished = next >= 0 && (job->ranks[next].state == HANG_FINALIZED ||
                                              job->ranks[next].state == HANG_GONE);
            waiter = waiter < 0 && has_finished ? rank : waiter;
            rank = next;
        }
        cycle = rank >= 0 && visited_from[rank] == start + 1 ? rank : -1;
    }
    tenon_free(visited_from);
    if (cycle >= 0)
        append_cycle(job, cycle);
    else if (waiter >= 0)
        tenon_string_append(&job->text, "\n  rank %d waits for rank %d, which has left MPI", waiter,
                            awaited_by(job, waiter));
}

char *tenon_hang_compose(const hang_snapshot *snapshots, int size)
{
    report job = {snapshots, size, tenon_alloc(size * sizeof(int)), NULL};
    for (int rank = 0; rank < size; rank++)
        job.leaders[rank] = UNGROUPED;
    int groups = 0;
    int left_out = 0;
    for (int rank = 0; rank < size; rank++) {
        if (job.leaders[rank] == UNGROUPED && groups++ < SHOWN_GROUPS)
            append_group(&job, rank);
        left_out += job.leaders[rank] == UNGROUPED;
    }
    if (left_out > 0)
        tenon_string_append(&job.text, "\n  and %d more ranks", left_out);
    append_cause(&job);
    tenon_free(job.leaders);
    return job.text;
}
