/* Runs a collective in its blocking, nonblocking or persistent form. */
#pragma once

#include "check.h"

#include <stdbool.h>

enum { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

/* Leaves a request, which is null for the blocking form and not yet started for the persistent one. */
#define BEGIN(form, request, Name, name, ...)                                                                \
    CHECK_EQUAL((form) == BLOCKING      ? (*(request) = MPI_REQUEST_NULL, MPI_##Name(__VA_ARGS__))           \
                : (form) == NONBLOCKING ? MPI_I##name(__VA_ARGS__, request)                                  \
                                        : MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, request),            \
                MPI_SUCCESS)

static inline void complete(int form, MPI_Request *request)
{
    if (form == PERSISTENT) {
        MPI_Start(request);
    }
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

static inline void release(MPI_Request *request)
{
    if (*request != MPI_REQUEST_NULL) {
        MPI_Request_free(request);
    }
}

#define RUN(form, Name, name, ...)                                                                           \
    do {                                                                                                     \
        MPI_Request run_request;                                                                             \
        BEGIN(form, &run_request, Name, name, __VA_ARGS__);                                                  \
        complete(form, &run_request);                                                                        \
        release(&run_request);                                                                               \
    } while (0)
