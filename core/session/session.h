/* Sessions: independent uses of the library, each with its own handler, hints and buffer. */
#pragma once

#include "core/comm/comm.h"

/* The process sets. */
#define TENON_WORLD_SET "mpi://WORLD"
#define TENON_SELF_SET "mpi://SELF"

struct tenon_session {
    tenon_object object;
    tenon_errhandler *errhandler; /* holds a reference */
    struct tenon_buffer *buffer;  /* attached with MPI_Session_attach_buffer, or NULL */
    tenon_info *hints;
};

int tenon_session_init(tenon_info *info, tenon_errhandler *errhandler, tenon_session **session);
int tenon_session_finalize(tenon_session **session);
int tenon_session_get_info(tenon_session *session, tenon_info **info);
int tenon_session_get_num_psets(int *count);
int tenon_session_get_nth_pset(int index, int *room, char *name);
int tenon_session_get_pset_info(const char *name, tenon_info **info);
int tenon_group_from_session_pset(tenon_session *session, const char *name, tenon_group **group);
