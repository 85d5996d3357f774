/* Communicators over some of the processes of another, or of a group. */
#include "base/memory.h"
#include "core/coll/coll.h"
#include "core/comm/private.h"
#include "core/error/error.h"

#include <stdlib.h>
#include <string.h>

/* Picks out of a block of `parent` the table for a group of its processes. */
static tenon_context_table *narrow_table(tenon_comm *parent, const tenon_context_block *block,
                                         const tenon_group *group)
{
    if (!group || (!block->local && !block->remote))
        return NULL;
    if (group == parent->group)
        return tenon_context_table_retain(block->local);
    uint64_t *firsts = tenon_resize(NULL, group->size, sizeof *firsts);
    for (int i = 0; i < group->size; i++) {
        int peer = tenon_group_peer(group, i);
        const tenon_context_table *table = block->local;
        int rank = tenon_group_find_peer(parent->group, peer);
        if (rank == TENON_UNDEFINED) {
            table = block->remote;
            rank = tenon_group_find_peer(parent->peers, peer);
        }
        firsts[i] = block->first + (table ? (uint64_t)table->offsets[rank] : 0);
    }
    tenon_context_table *narrow = tenon_context_table_create(firsts, group->size, block->first);
    tenon_free(firsts);
    return narrow;
}

int tenon_comm_derive(tenon_comm *parent, tenon_group *group, tenon_group *remote, tenon_comm **comm)
{
    *comm = NULL;
    tenon_context_block share;
    int error = tenon_context_take(parent, &share);
    if (error)
        return error;
    if (group) {
        tenon_context_block block = {.first = share.first,
                                     .count = share.count,
                                     .local = narrow_table(parent, &share, group),
                                     .remote = narrow_table(parent, &share, remote)};
        *comm = tenon_comm_new(parent, group, remote);
        tenon_comm_set_contexts(*comm, &block);
    }
    tenon_context_block_release(&share);
    return TENON_SUCCESS;
}

typedef struct split_choice {
    int color;
    int key;
} split_choice;

static int compare_by_key(const void *first, const void *second, void *context)
{
    const split_choice *choices = context;
    int a = *(const int *)first;
    int b = *(const int *)second;
    if (choices[a].key != choices[b].key)
        return choices[a].key < choices[b].key ? -1 : 1;
    return a - b;
}

/* The members of `whole` that chose this colour, ordered by key. NULL if there is none. */
static tenon_group *select_color(tenon_group *whole, split_choice *choices, int color)
{
    int count = 0;
    int last_key = INT32_MIN;
    bool is_sorted = true;
    for (int rank = 0; rank < whole->size; rank++) {
        if (choices[rank].color == color) {
            count++;
            is_sorted &= choices[rank].key >= last_key;
            last_key = choices[rank].key;
        }
    }
    if (count == 0)
        return NULL;
    if (count == whole->size && is_sorted) {
        tenon_object_retain(&whole->object);
        return whole;
    }

    int *members = tenon_resize(NULL, count, sizeof *members);
    for (int rank = 0, next = 0; next < count; rank++) {
        if (choices[rank].color == color)
            members[next++] = rank;
    }
    if (!is_sorted)
        qsort_r(members, count, sizeof *members, compare_by_key, choices);
    for (int i = 0; i < count; i++)
        members[i] = tenon_group_peer(whole, members[i]);
    return tenon_group_from_peers(whole->session, count, members);
}

/* Finds the group, within comm->peers, of this process's colour. */
static int gather_color(tenon_comm *comm, split_choice own, tenon_group **group)
{
    split_choice *choices = tenon_resize(NULL, comm->peers->size, sizeof *choices);
    tenon_type *bytes = tenon_type_predefined(TENON_BYTE);
    int error =
        tenon_allgather(&own, sizeof own, bytes, choices, sizeof own, bytes, comm, MCA_COLL_BLOCKING, NULL);
    if (!error && own.color != TENON_UNDEFINED)
        *group = select_color(comm->peers, choices, own.color);
    tenon_free(choices);
    return error;
}

int tenon_comm_split_private(tenon_comm *comm, int color, int key, tenon_comm **part)
{
    bool is_inter = tenon_comm_is_inter(comm);
    split_choice own = {color, key};
    tenon_group *group = NULL;
    tenon_group *remote = NULL;
    int error = gather_color(is_inter ? comm->local : comm, own, &group);
    if (!error && is_inter)
        error = gather_color(comm, own, &remote);
    if (!error)
        error = tenon_comm_derive(comm, is_inter && !remote ? NULL : group, remote, part);
    if (group)
        tenon_object_release(&group->object);
    if (remote)
        tenon_object_release(&remote->object);
    return error;
}

int tenon_comm_split(tenon_comm *comm, int color, int key, tenon_comm **part)
{
    if (color < 0 && color != TENON_UNDEFINED)
        return tenon_error(TENON_ERR_ARG, "the color is %d, which is negative and not MPI_UNDEFINED", color);
    return tenon_comm_publish(tenon_comm_split_private(comm, color, key, part), part);
}

static int check_subgroup(tenon_comm *comm, const tenon_group *group)
{
    if (!tenon_group_contains(comm->group, group))
        return tenon_error(TENON_ERR_GROUP, "the group has a process that is not in the communicator");
    return TENON_SUCCESS;
}

int tenon_comm_create(tenon_comm *comm, tenon_group *group, tenon_comm **part)
{
    int error = check_subgroup(comm, group);
    if (error)
        return error;
    bool is_member = group->rank != TENON_UNDEFINED;
    if (tenon_comm_is_inter(comm))
        return tenon_comm_split(comm, is_member ? 0 : TENON_UNDEFINED, group->rank, part);
    return tenon_comm_publish(tenon_comm_derive(comm, is_member ? group : NULL, NULL, part), part);
}

int tenon_comm_gather_group(const tenon_comm *parent, tenon_group *group, uint64_t key, tenon_comm **comm)
{
    tenon_comm *meeting = tenon_comm_new(NULL, group, NULL);
    meeting->context = key;
    for (int rank = 0; rank < group->size; rank++)
        meeting->context = tenon_context_mix_name(meeting->context, tenon_group_peer(group, rank));
    tenon_coll_prepare_transient(meeting, 0);
    tenon_context_block block;
    int error = tenon_context_agree(meeting, &block);
    tenon_object_release(&meeting->object);
    if (error)
        return error;
    *comm = tenon_comm_new(parent, group, NULL);
    tenon_comm_set_contexts(*comm, &block);
    return TENON_SUCCESS;
}

int tenon_comm_create_group(tenon_comm *comm, tenon_group *group, int tag, tenon_comm **part)
{
    *part = NULL;
    int error = tenon_comm_require_intra(comm);
    if (!error)
        error = check_subgroup(comm, group);
    if (error || group->rank == TENON_UNDEFINED)
        return error;
    /* The parent's first member and the id that it has for the parent name the parent everywhere. */
    uint64_t key = tenon_context_mix_name(tenon_comm_peer_context(comm, 0), tenon_group_peer(comm->group, 0));
    return tenon_comm_publish(tenon_comm_gather_group(comm, group, tenon_context_mix(key, tag), part), part);
}

int tenon_comm_check_from_group(const char *tag, const tenon_errhandler *errhandler)
{
    if (strnlen(tag, TENON_MAX_STRINGTAG_LEN + 1) > TENON_MAX_STRINGTAG_LEN)
        return tenon_error(TENON_ERR_ARG, "the string tag is longer than %d characters",
                           TENON_MAX_STRINGTAG_LEN);
    return tenon_errhandler_check(errhandler, TENON_KIND_COMM);
}

int tenon_comm_create_from_group(tenon_group *group, const char *tag, tenon_info *info,
                                 tenon_errhandler *errhandler, tenon_comm **comm)
{
    *comm = NULL;
    int error = tenon_comm_check_from_group(tag, errhandler);
    if (error || group->rank == TENON_UNDEFINED)
        return error;
    error = tenon_comm_gather_group(NULL, group, tenon_context_mix_text(0, tag), comm);
    if (!error)
        tenon_comm_configure(*comm, info, errhandler);
    return tenon_comm_publish(error, comm);
}
