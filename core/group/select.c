/* Groups made from other groups: by set operations, by ranks and by ranges of ranks. */
#include "base/memory.h"
#include "core/error/error.h"
#include "core/group/group.h"

static int *allocate_peers(int64_t count)
{
    return tenon_resize(NULL, count + 1, sizeof(int));
}

static int hand_out(tenon_group *group, tenon_group **result)
{
    tenon_handle_open(&group->object);
    *result = group;
    return TENON_SUCCESS;
}

/* Appends the members of `group` that are in `other`, or those that are not. Returns the new count. */
static int append_members(int *peers, int count, const tenon_group *group, tenon_group *other, bool in_other)
{
    for (int rank = 0; rank < group->size; rank++) {
        int peer = tenon_group_peer(group, rank);
        if ((tenon_group_find_peer(other, peer) != TENON_UNDEFINED) == in_other)
            peers[count++] = peer;
    }
    return count;
}

int tenon_group_union(tenon_group *first, tenon_group *second, tenon_group **result)
{
    int *peers = allocate_peers((int64_t)first->size + second->size);
    for (int rank = 0; rank < first->size; rank++)
        peers[rank] = tenon_group_peer(first, rank);
    int count = append_members(peers, first->size, second, first, false);
    tenon_session *session = first->size > 0 ? first->session : second->session;
    return hand_out(tenon_group_from_peers(session, count, peers), result);
}

static int filter(tenon_group *group, tenon_group *other, bool in_other, tenon_group **result)
{
    int *peers = allocate_peers(group->size);
    int count = append_members(peers, 0, group, other, in_other);
    return hand_out(tenon_group_from_peers(group->session, count, peers), result);
}

int tenon_group_intersection(tenon_group *first, tenon_group *second, tenon_group **result)
{
    return filter(first, second, true, result);
}

int tenon_group_difference(tenon_group *first, tenon_group *second, tenon_group **result)
{
    return filter(first, second, false, result);
}

/* Distinct ranks of a group, in the order in which they were named. */
typedef struct selection {
    tenon_group *group;
    int count;
    int *peers;
    uint8_t *is_chosen; /* a bit for each rank */
} selection;

static selection begin_selection(tenon_group *group, int64_t most)
{
    return (selection){.group = group,
                       .peers = allocate_peers(tenon_min(most, group->size)),
                       .is_chosen = tenon_alloc_zeroed(group->size / 8 + 1, 1)};
}

static bool is_chosen(const selection *chosen, int rank)
{
    return chosen->is_chosen[rank / 8] >> rank % 8 & 1;
}

static int check_rank(const tenon_group *group, int64_t rank)
{
    if (rank < 0 || rank >= group->size)
        return tenon_error(TENON_ERR_RANK, "rank %lld is not in a group of %d", (long long)rank, group->size);
    return TENON_SUCCESS;
}

static int choose(selection *chosen, int rank)
{
    int error = check_rank(chosen->group, rank);
    if (error)
        return error;
    if (is_chosen(chosen, rank))
        return tenon_error(TENON_ERR_RANK, "rank %d is named twice", rank);
    chosen->is_chosen[rank / 8] |= 1 << rank % 8;
    chosen->peers[chosen->count++] = tenon_group_peer(chosen->group, rank);
    return TENON_SUCCESS;
}

static void invert(selection *chosen)
{
    tenon_free(chosen->peers);
    chosen->peers = allocate_peers(chosen->group->size - chosen->count);
    chosen->count = 0;
    for (int rank = 0; rank < chosen->group->size; rank++) {
        if (!is_chosen(chosen, rank))
            chosen->peers[chosen->count++] = tenon_group_peer(chosen->group, rank);
    }
}

static int end_selection(selection *chosen, int error, bool exclude, tenon_group **result)
{
    if (!error && exclude)
        invert(chosen);
    tenon_free(chosen->is_chosen);
    if (error) {
        tenon_free(chosen->peers);
        return error;
    }
    return hand_out(tenon_group_from_peers(chosen->group->session, chosen->count, chosen->peers), result);
}

static int select_ranks(tenon_group *group, int count, const int *ranks, bool exclude, tenon_group **result)
{
    if (count < 0)
        return tenon_error(TENON_ERR_ARG, "the number of ranks is %d", count);
    selection chosen = begin_selection(group, count);
    int error = TENON_SUCCESS;
    for (int i = 0; i < count && !error; i++)
        error = choose(&chosen, ranks[i]);
    return end_selection(&chosen, error, exclude, result);
}

/* A range of a range is a range. */
static int take_range(tenon_group *group, int length, int first_rank, int stride, tenon_group **result)
{
    int first = tenon_group_peer(group, first_rank);
    return hand_out(
        tenon_group_from_range(group->session, length, first, length > 1 ? group->stride * stride : 1),
        result);
}

static bool is_range(const tenon_group *group, int count, const int *ranks)
{
    for (int i = 0; i < count; i++) {
        if (ranks[i] < 0 || ranks[i] >= group->size ||
            (i > 1 && ranks[i] - ranks[i - 1] != ranks[1] - ranks[0]))
            return false;
    }
    return count == 1 || (count > 1 && !group->members && ranks[1] != ranks[0]);
}

int tenon_group_incl(tenon_group *group, int count, const int *ranks, tenon_group **result)
{
    if (is_range(group, count, ranks))
        return take_range(group, count, ranks[0], count > 1 ? ranks[1] - ranks[0] : 1, result);
    return select_ranks(group, count, ranks, false, result);
}

int tenon_group_excl(tenon_group *group, int count, const int *ranks, tenon_group **result)
{
    return select_ranks(group, count, ranks, true, result);
}

/* Checks a triplet of first rank, limit and stride, and counts its ranks. */
static int measure_range(const tenon_group *group, const int range[3], int *length)
{
    int64_t distance = (int64_t)range[1] - range[0];
    int stride = range[2];
    if (stride == 0 || (distance > 0 && stride < 0) || (distance < 0 && stride > 0))
        return tenon_error(TENON_ERR_ARG, "a stride of %d does not lead from rank %d to rank %d", stride,
                           range[0], range[1]);
    int error = check_rank(group, range[0]);
    if (!error)
        error = check_rank(group, range[0] + distance / stride * stride);
    *length = error ? 0 : (int)(distance / stride + 1);
    return error;
}

static int select_ranges(tenon_group *group, int count, int ranges[][3], bool exclude, tenon_group **result)
{
    if (count < 0)
        return tenon_error(TENON_ERR_ARG, "the number of ranges is %d", count);
    selection chosen = begin_selection(group, group->size);
    int error = TENON_SUCCESS;
    for (int i = 0; i < count && !error; i++) {
        int length = 0;
        error = measure_range(group, ranges[i], &length);
        for (int step = 0; step < length && !error; step++)
            error = choose(&chosen, ranges[i][0] + step * ranges[i][2]);
    }
    return end_selection(&chosen, error, exclude, result);
}

int tenon_group_range_incl(tenon_group *group, int count, int ranges[][3], tenon_group **result)
{
    if (count != 1 || group->members)
        return select_ranges(group, count, ranges, false, result);
    int length = 0;
    int error = measure_range(group, ranges[0], &length);
    return error ? error : take_range(group, length, ranges[0][0], ranges[0][2], result);
}

int tenon_group_range_excl(tenon_group *group, int count, int ranges[][3], tenon_group **result)
{
    return select_ranges(group, count, ranges, true, result);
}
