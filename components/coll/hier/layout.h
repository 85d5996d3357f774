/* How a team's ranks fall into groups: hosts or, inside one host, packages. */
#pragma once

#include "core/coll/plan.h"

/* Groups are numbered in order of their lowest rank, which is their leader. */
typedef struct hier_layout {
    bool is_known;
    mca_coll_team *group;   /* this rank's; NULL if the ranks form no hierarchy */
    mca_coll_team *leaders; /* NULL on the other ranks */
    int group_count;
    bool keeps_order;  /* each group is a run of consecutive ranks */
    int *group_of;     /* by rank */
    int *position_of;  /* by rank, in the list of all ranks by group */
    int *group_starts; /* the position of each group's leader, and of the end */
} hier_layout;

/* Works the layout out if it can, and returns whether there is a hierarchy. */
bool hier_layout_find(hier_layout *layout, mca_coll_plan *plan, mca_coll_team *team);
void hier_layout_free(hier_layout *layout);

static inline int hier_rank_in_group(const hier_layout *layout, int rank)
{
    return layout->position_of[rank] - layout->group_starts[layout->group_of[rank]];
}
