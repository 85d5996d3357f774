/* Events that the library and its components report to tools, through MPI_T. */
#pragma once

#include "base/compiler.h"

/* Each has the fields in its comment. */
typedef enum tenon_event {
    TENON_EVENT_UNEXPECTED_MESSAGE, /* source, tag */
    TENON_EVENT_FILE_ACCESS,        /* whether it wrote, offset in the view in bytes, bytes moved */
    TENON_EVENTS
} tenon_event;

/* How many registrations each event has. */
extern int tenon_event_listeners[TENON_EVENTS];

static inline bool tenon_event_is_wanted(tenon_event event)
{
    return tenon_unlikely(tenon_event_listeners[event] > 0);
}

/* Runs the tools' callbacks, keeping the lock. `may_call_mpi` says that the caller has left nothing half
 * done, so a callback could use the whole library. */
void tenon_event_raise(tenon_event event, const int64_t *fields, bool may_call_mpi) TENON_COLD;
