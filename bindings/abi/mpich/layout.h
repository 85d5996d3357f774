/* What abi.h does not say about MPICH's ABI. */
#pragma once

#define ABI_IS_STANDARD 0
#define ABI_HAS_LARGE_COUNTS 1
/* MPI.jl and others tell the ABI from the start of MPI_Get_library_version. */
#define ABI_VERSION_PREFIX "MPICH Version:\t5.0.0 ABI, provided by "
#define ABI_F08_CONSTANT(name) __mpi_f08_compile_constants_MOD_##name

/* The common blocks that hold Fortran's sentinels, with their sizes in bytes. */
#define ABI_COMMON_BLOCKS(X)                                                                                 \
    X(mpipriv1_, 28)                                                                                         \
    X(mpipriv2_, 24)                                                                                         \
    X(mpiprivc_, 2)                                                                                          \
    X(mpifcmb5_, 4)                                                                                          \
    X(mpifcmb9_, 4)                                                                                          \
    X(mpifcmba_, 4)

#define FORTRAN_BOTTOM mpipriv1_
#define FORTRAN_IN_PLACE (mpipriv1_ + 4)
#define FORTRAN_STATUS_IGNORE (mpipriv1_ + 8)
#define FORTRAN_STATUSES_IGNORE mpipriv2_
#define FORTRAN_ERRCODES_IGNORE (mpipriv2_ + 20)
#define FORTRAN_ARGVS_NULL mpiprivc_
#define FORTRAN_ARGV_NULL (mpiprivc_ + 1)
#define FORTRAN_UNWEIGHTED mpifcmb5_
#define FORTRAN_WEIGHTS_EMPTY mpifcmb9_
#define FORTRAN_BUFFER_AUTOMATIC mpifcmba_

static inline int64_t status_bytes(const MPI_Status *status)
{
    return (int64_t)(status->high_bytes_and_cancelled >> 1) << 32 | status->low_bytes;
}

static inline int status_cancelled(const MPI_Status *status)
{
    return (int)(status->high_bytes_and_cancelled & 1);
}

static inline void status_set_hidden(MPI_Status *status, int64_t bytes, int cancelled)
{
    status->low_bytes = (unsigned)bytes;
    status->high_bytes_and_cancelled = (unsigned)((uint64_t)bytes >> 32 << 1) | (cancelled != 0);
}
