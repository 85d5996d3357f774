/* What abi.h does not say about the standard ABI. */
#pragma once

#define ABI_IS_STANDARD 1
#define ABI_HAS_LARGE_COUNTS 1
#define ABI_VERSION_PREFIX ""

/* The common blocks that hold Fortran's sentinels, with their sizes in bytes. */
#define ABI_COMMON_BLOCKS(X)                                                                                 \
    X(tenon_bottom_, 4)                                                                                      \
    X(tenon_in_place_, 4)                                                                                    \
    X(tenon_buffer_automatic_, 4)                                                                            \
    X(tenon_status_ignore_, 32)                                                                              \
    X(tenon_statuses_ignore_, 32)                                                                            \
    X(tenon_errcodes_ignore_, 4)                                                                             \
    X(tenon_unweighted_, 4)                                                                                  \
    X(tenon_weights_empty_, 4)                                                                               \
    X(tenon_argv_null_, 1)                                                                                   \
    X(tenon_argvs_null_, 1)

#define FORTRAN_BOTTOM tenon_bottom_
#define FORTRAN_IN_PLACE tenon_in_place_
#define FORTRAN_BUFFER_AUTOMATIC tenon_buffer_automatic_
#define FORTRAN_STATUS_IGNORE tenon_status_ignore_
#define FORTRAN_STATUSES_IGNORE tenon_statuses_ignore_
#define FORTRAN_ERRCODES_IGNORE tenon_errcodes_ignore_
#define FORTRAN_UNWEIGHTED tenon_unweighted_
#define FORTRAN_WEIGHTS_EMPTY tenon_weights_empty_
#define FORTRAN_ARGV_NULL tenon_argv_null_
#define FORTRAN_ARGVS_NULL tenon_argvs_null_
