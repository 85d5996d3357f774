/* Communicators. */
#pragma once

#include "core/attribute/attribute.h"
#include "core/group/group.h"
#include "core/info/info.h"

typedef struct tenon_errhandler tenon_errhandler;
typedef struct tenon_request tenon_request;
typedef struct tenon_comm tenon_comm;

/* Releases the connection behind a communicator that spans jobs. Runs in MPI_Comm_disconnect, after all
 * traffic has completed and the barrier. It must not communicate, since some members may have none. */
typedef int tenon_disconnect_function(tenon_comm *comm);

/* Context ids that the members of a communicator have set aside together, each a run of its own. */
typedef struct tenon_context_block {
    uint64_t first;
    uint64_t count;
    /* How far from ours each member's run starts, in the local and in the remote group. NULL if all are 0. */
    struct tenon_context_table *local;
    struct tenon_context_table *remote;
} tenon_context_block;

struct tenon_comm {
    tenon_object object;
    int rank;
    int size;           /* of `group` */
    tenon_group *group; /* the local group */
    tenon_group *peers; /* what ranks name in messages: the remote group, or `group` */
    uint64_t context;   /* the id on which this process receives */
    /* For each rank of `peers`, its id minus ours, so that duplicates can share it. NULL if all are 0. */
    const int64_t *peer_contexts;
    struct mca_coll_team *coll;      /* core/coll's state; NULL until the first collective */
    struct tenon_buffer *buffer;     /* attached with MPI_Comm_attach_buffer, or NULL */
    tenon_session *session;          /* NULL in the world model */
    tenon_errhandler *errhandler;    /* holds a reference */
    tenon_comm *local;               /* an intracommunicator over `group`; NULL unless this is an inter- */
    struct tenon_topology *topology; /* see core/topology/topology.h; NULL if there is none */

    /* The rest is private to the core. */
    tenon_disconnect_function *disconnect;     /* inherited by derived communicators */
    struct tenon_context_table *context_table; /* holds `peer_contexts` */
    tenon_context_block spare;                 /* ids for derived communicators */
    tenon_attributes attributes;
    tenon_info *hints;
    char *name;
};

/* The id on which `rank` of `peers` receives. */
static inline uint64_t tenon_comm_peer_context(const tenon_comm *comm, int rank)
{
    return comm->peer_contexts ? comm->context + (uint64_t)comm->peer_contexts[rank] : comm->context;
}

static inline bool tenon_comm_is_inter(const tenon_comm *comm)
{
    return comm->local != NULL;
}

/* NULL outside MPI_Init and MPI_Finalize. */
extern tenon_comm *tenon_comm_world;
extern tenon_comm *tenon_comm_self;

/* Frees what the program left, at the last close of the runtime. */
void tenon_comm_close(void);

/* A duplicate for the library's own traffic, such as a file's or a window's: no handle, attributes, hints or
 * topology. Collective, but usually without communication. End it with tenon_object_release. */
int tenon_comm_dup_private(tenon_comm *comm, tenon_comm **copy);
/* The same for a split; *part is NULL for the colour TENON_UNDEFINED. */
int tenon_comm_split_private(tenon_comm *comm, int color, int key, tenon_comm **part);

/* How the leaders of two groups talk: sends `bytes` and returns what the other leader sent, allocated with
 * tenon_alloc. Both call it at once. */
typedef int tenon_leader_exchange(void *context, const void *mine, size_t bytes, void **theirs,
                                  size_t *their_bytes);

/* Builds an intercommunicator, with a handle, between `local` and a group that may be of other jobs.
 * Collective over `local`. Only the leader calls `exchange`, once; if that fails, all return its error. */
int tenon_intercomm_build(tenon_comm *local, int leader, tenon_leader_exchange *exchange, void *context,
                          tenon_disconnect_function *disconnect, tenon_comm **inter);

static inline int tenon_comm_rank(const tenon_comm *comm, int *rank)
{
    *rank = comm->rank;
    return 0;
}

static inline int tenon_comm_size(const tenon_comm *comm, int *size)
{
    *size = comm->size;
    return 0;
}

static inline int tenon_comm_test_inter(const tenon_comm *comm, int *flag)
{
    *flag = tenon_comm_is_inter(comm);
    return 0;
}

int tenon_comm_group(tenon_comm *comm, tenon_group **group);
int tenon_comm_remote_group(tenon_comm *comm, tenon_group **group);
int tenon_comm_remote_size(tenon_comm *comm, int *size);
int tenon_comm_compare(tenon_comm *first, tenon_comm *second, int *result);
int tenon_comm_set_name(tenon_comm *comm, const char *name);
int tenon_comm_get_name(tenon_comm *comm, char *name, int *length);
int tenon_comm_set_info(tenon_comm *comm, tenon_info *info);
int tenon_comm_get_info(tenon_comm *comm, tenon_info **info);
int tenon_comm_free(tenon_comm **comm);
int tenon_comm_disconnect(tenon_comm **handle);

int tenon_comm_dup(tenon_comm *comm, tenon_comm **copy);
int tenon_comm_dup_with_info(tenon_comm *comm, tenon_info *info, tenon_comm **copy);
int tenon_comm_idup(tenon_comm *comm, tenon_comm **copy, tenon_request **request);
int tenon_comm_idup_with_info(tenon_comm *comm, tenon_info *info, tenon_comm **copy, tenon_request **request);
int tenon_comm_split(tenon_comm *comm, int color, int key, tenon_comm **part);
int tenon_comm_split_type(tenon_comm *comm, int type, int key, tenon_info *info, tenon_comm **part);
int tenon_comm_create(tenon_comm *comm, tenon_group *group, tenon_comm **part);
int tenon_comm_create_group(tenon_comm *comm, tenon_group *group, int tag, tenon_comm **part);
int tenon_comm_create_from_group(tenon_group *group, const char *tag, tenon_info *info,
                                 tenon_errhandler *errhandler, tenon_comm **comm);
int tenon_intercomm_create(tenon_comm *local, int leader, tenon_comm *bridge, int remote_leader, int tag,
                           tenon_comm **inter);
int tenon_intercomm_create_from_groups(tenon_group *local, int leader, tenon_group *remote, int remote_leader,
                                       const char *tag, tenon_info *info, tenon_errhandler *errhandler,
                                       tenon_comm **inter);
int tenon_intercomm_merge(tenon_comm *inter, int high, tenon_comm **merged);
