/* Error handlers, and raising an error on one. Only the bindings call these. */
#pragma once

#include "core/error/error.h"
#include "core/object/call.h"

/* The function of a user's handler. `handle` is the object's, or the null handle of its kind. Returns the
 * code, which the handler may have changed. */
typedef int tenon_errhandler_function(void *context, uint32_t handle, int code);

struct tenon_errhandler {
    tenon_object object;
    /* The kind of object that it serves; TENON_KIND_NONE for a predefined one, which serves all. */
    tenon_kind serves;
    tenon_callback callback;
};

/* The parameter mpi_param_check. */
extern bool tenon_check_arguments;

/* Ends a failed call, and returns its code if the handler returns. The handler is that of the blamed object,
 * or else that of the object with this handle, or else MPI_COMM_SELF's. The handle may be a handler's own.
 * With TENON_KIND_NONE no handler runs. */
int tenon_error_raise_and_leave(int code, tenon_kind kind, uintptr_t handle) TENON_COLD;

int tenon_errhandler_create(tenon_callback callback, tenon_errhandler **errhandler, tenon_kind serves);
int tenon_errhandler_free(tenon_errhandler **errhandler);

/* `owner` is a communicator, window, file or session, or NULL for MPI_FILE_NULL. */
int tenon_errhandler_set(void *owner, tenon_errhandler *errhandler);
int tenon_errhandler_get(void *owner, tenon_errhandler **errhandler);
int tenon_errhandler_call(void *owner, int code);
