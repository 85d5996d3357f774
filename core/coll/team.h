/* Teams, for modules that need to know where the ranks are or that work on parts of a communicator. */
#pragma once

#include "framework/coll/coll.h"

/* The peer (core/runtime/peer.h) that is this member of the team's own group. */
int mca_coll_team_peer(const mca_coll_team *team, int rank);

/* Whether the launcher put all members on one host. The same on all of them. */
bool mca_coll_team_is_on_one_host(const mca_coll_team *team);

/* Makes a team of these ranks of `whole`, which include this process, without communicating. */
mca_coll_team *mca_coll_team_split(const mca_coll_team *whole, const int *ranks, int size);
void mca_coll_team_free(mca_coll_team *team);

/* Makes a team of an intercommunicator's own group, without communicating. */
mca_coll_team *mca_coll_team_local(const mca_coll_team *inter);
