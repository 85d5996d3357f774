/* An ordered set of peers. A group never changes, so communicators share it. */
#pragma once

#include "core/object/object.h"

typedef struct tenon_session tenon_session;

typedef struct tenon_group {
    tenon_object object;
    int size;
    int rank; /* of this process, or TENON_UNDEFINED */
    /* A regular group is the peers first, first + stride, ..., and has no `members`. */
    int first;
    int stride;
    int *members;

    /* The rest is private to the core. */
    int *ranks_by_peer;     /* sorts `members`; made by the first search */
    tenon_session *session; /* holds a reference; NULL in the world model */
} tenon_group;

static inline int tenon_group_peer(const tenon_group *group, int rank)
{
    return group->members ? group->members[rank] : group->first + rank * group->stride;
}

/* The peer's rank in the group, or TENON_UNDEFINED. */
int tenon_group_find_peer(tenon_group *group, int peer);

/* These return one reference and open no handle. The second takes over `peers`, from tenon_alloc. */
tenon_group *tenon_group_from_range(tenon_session *session, int size, int first, int stride);
tenon_group *tenon_group_from_peers(tenon_session *session, int size, int *peers);

/* Gives the group to the program, which ends its use with tenon_group_free. Adds a reference. */
tenon_group *tenon_group_publish(tenon_group *group);

/* Whether every member of `part` is in `whole`. */
bool tenon_group_contains(tenon_group *whole, const tenon_group *part);

bool tenon_group_has_other_jobs(const tenon_group *group);

void tenon_group_open(void);
void tenon_group_close(void);

static inline int tenon_group_size(const tenon_group *group, int *size)
{
    *size = group->size;
    return 0;
}

static inline int tenon_group_rank(const tenon_group *group, int *rank)
{
    *rank = group->rank;
    return 0;
}

int tenon_group_translate_ranks(tenon_group *from, int count, const int *ranks, tenon_group *to,
                                int *translated);
int tenon_group_compare(tenon_group *first, tenon_group *second, int *result);
int tenon_group_union(tenon_group *first, tenon_group *second, tenon_group **result);
int tenon_group_intersection(tenon_group *first, tenon_group *second, tenon_group **result);
int tenon_group_difference(tenon_group *first, tenon_group *second, tenon_group **result);
int tenon_group_incl(tenon_group *group, int count, const int *ranks, tenon_group **result);
int tenon_group_excl(tenon_group *group, int count, const int *ranks, tenon_group **result);
int tenon_group_range_incl(tenon_group *group, int count, int ranges[][3], tenon_group **result);
int tenon_group_range_excl(tenon_group *group, int count, int ranges[][3], tenon_group **result);
int tenon_group_free(tenon_group **group);
