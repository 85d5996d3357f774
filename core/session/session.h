/* Sessions: independent uses of the library, each with its own handler, hints and buffer. */
#pragma once

#include "core/comm/comm.h"

struct tenon_session {
    tenon_object object;
    tenon_errhandler *errhandler;    /* holds a reference */
    struct mca_bsend_buffer *buffer; /* attached with MPI_Session_attach_buffer, or NULL */
    int thread_level;
    tenon_info *hints;
};

int tenon_session_init(tenon_info *info, tenon_errhandler *errhandler, tenon_session **session);
int tenon_session_finalize(tenon_session **session);
int tenon_session_get_info(tenon_session *session, tenon_info **info);
int tenon_session_get_num_psets(tenon_session *session, tenon_info *info, int *count);
int tenon_session_get_nth_pset(tenon_session *session, tenon_info *info, int index, int *room, char *name);
int tenon_session_get_pset_info(tenon_session *session, const char *name, tenon_info **info);
int tenon_group_from_session_pset(tenon_session *session, const char *name, tenon_group **group);
