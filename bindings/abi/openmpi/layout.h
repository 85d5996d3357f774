/* What abi.h does not say about Open MPI's ABI. */
#pragma once

#define ABI_IS_STANDARD 0
#define ABI_HAS_LARGE_COUNTS 0
/* MPI.jl and others tell the ABI from the start of MPI_Get_library_version. */
#define ABI_VERSION_PREFIX "Open MPI v5.0.0 ABI, provided by "
#define ABI_F08_CONSTANT(name) __mpi_f08_types_MOD_##name

/* The common blocks that hold Fortran's sentinels, with their sizes in bytes. */
#define ABI_COMMON_BLOCKS(X)                                                                                 \
    X(mpi_fortran_bottom_, 4)                                                                                \
    X(mpi_fortran_in_place_, 4)                                                                              \
    X(mpi_fortran_status_ignore_, 24)                                                                        \
    X(mpi_fortran_statuses_ignore_, 24)                                                                      \
    X(mpi_fortran_errcodes_ignore_, 4)                                                                       \
    X(mpi_fortran_unweighted_, 4)                                                                            \
    X(mpi_fortran_weights_empty_, 4)                                                                         \
    X(mpi_fortran_argv_null_, 1)                                                                             \
    X(mpi_fortran_argvs_null_, 1)                                                                            \
    X(mpi_fortran_buffer_automatic_, 4)

#define FORTRAN_BOTTOM mpi_fortran_bottom_
#define FORTRAN_IN_PLACE mpi_fortran_in_place_
#define FORTRAN_STATUS_IGNORE mpi_fortran_status_ignore_
#define FORTRAN_STATUSES_IGNORE mpi_fortran_statuses_ignore_
#define FORTRAN_ERRCODES_IGNORE mpi_fortran_errcodes_ignore_
#define FORTRAN_UNWEIGHTED mpi_fortran_unweighted_
#define FORTRAN_WEIGHTS_EMPTY mpi_fortran_weights_empty_
#define FORTRAN_ARGV_NULL mpi_fortran_argv_null_
#define FORTRAN_ARGVS_NULL mpi_fortran_argvs_null_
#define FORTRAN_BUFFER_AUTOMATIC mpi_fortran_buffer_automatic_

static inline int64_t status_bytes(const MPI_Status *status)
{
    return status->bytes;
}

static inline int status_cancelled(const MPI_Status *status)
{
    return status->cancelled;
}

static inline void status_set_hidden(MPI_Status *status, int64_t bytes, int cancelled)
{
    status->bytes = bytes;
    status->cancelled = cancelled;
}
