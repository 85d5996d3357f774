/* What the C entry points call. */
#pragma once

#include "bindings/common/entry.h"

/* Calls the error handler, leaves the library, and returns the code for the application. */
int raise_to_c(int code, tenon_kind kind, uintptr_t handle) TENON_COLD;

/* Copies as much as fits in `room` bytes. */
void string_to_c(char *to, size_t room, const char *text);

static inline void *buffer_from_c(const void *buffer)
{
    return buffer == MPI_IN_PLACE ? TENON_IN_PLACE : (void *)buffer;
}

static inline void *memory_from_c(const void *memory)
{
    return memory == MPI_BUFFER_AUTOMATIC ? TENON_BUFFER_AUTOMATIC : (void *)memory;
}

static inline void *memory_to_c(void *memory)
{
    return memory == TENON_BUFFER_AUTOMATIC ? MPI_BUFFER_AUTOMATIC : memory;
}

static inline MPI_Status *status_from_c(const MPI_Status *status)
{
    return status == MPI_STATUS_IGNORE ? NULL : (MPI_Status *)status;
}

static inline int *weights_from_c(const int *weights)
{
    if (weights == MPI_UNWEIGHTED)
        return TENON_UNWEIGHTED;
    return weights == MPI_WEIGHTS_EMPTY ? TENON_WEIGHTS_EMPTY : (int *)weights;
}

static inline void *pvar_from_c(MPI_T_pvar_handle handle)
{
    return handle == MPI_T_PVAR_ALL_HANDLES ? (void *)TENON_T_PVAR_ALL_HANDLES : handle;
}

static inline int *errcodes_from_c(int *codes)
{
    return codes;
}

tenon_callback comm_copy_fn_from_c(MPI_Comm_copy_attr_function *function);
tenon_callback comm_delete_fn_from_c(MPI_Comm_delete_attr_function *function);
tenon_callback type_copy_fn_from_c(MPI_Type_copy_attr_function *function);
tenon_callback type_delete_fn_from_c(MPI_Type_delete_attr_function *function);
tenon_callback win_copy_fn_from_c(MPI_Win_copy_attr_function *function);
tenon_callback win_delete_fn_from_c(MPI_Win_delete_attr_function *function);
#define copy_fn_from_c comm_copy_fn_from_c
#define delete_fn_from_c comm_delete_fn_from_c

tenon_callback comm_errhandler_fn_from_c(MPI_Comm_errhandler_function *function);
tenon_callback file_errhandler_fn_from_c(MPI_File_errhandler_function *function);
tenon_callback session_errhandler_fn_from_c(MPI_Session_errhandler_function *function);
tenon_callback win_errhandler_fn_from_c(MPI_Win_errhandler_function *function);

tenon_callback user_fn_from_c(MPI_User_function *function);
tenon_callback user_fn_large_from_c(MPI_User_function_c *function);

tenon_callback query_fn_from_c(MPI_Grequest_query_function *function, void *state);
tenon_callback free_fn_from_c(MPI_Grequest_free_function *function, void *state);
tenon_callback cancel_fn_from_c(MPI_Grequest_cancel_function *function, void *state);

tenon_callback conversion_fn_from_c(MPI_Datarep_conversion_function *function, void *state);
tenon_callback conversion_fn_large_from_c(MPI_Datarep_conversion_function_c *function, void *state);
tenon_callback extent_fn_from_c(MPI_Datarep_extent_function *function, void *state);

tenon_callback event_fn_from_c(MPI_T_event_cb_function *function, void *state);
tenon_callback event_free_fn_from_c(MPI_T_event_free_cb_function *function, void *state);
tenon_callback event_dropped_fn_from_c(MPI_T_event_dropped_cb_function *function);
