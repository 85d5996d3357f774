/* The application's calls on requests of every kind. The wait, test and get_status calls take NULL for
 * MPI_REQUEST_NULL. */
#pragma once

#include "core/object/call.h"
#include "core/request/request.h"

int tenon_wait(tenon_request **request, tenon_status *status);
int tenon_waitany(int count, tenon_request **requests, int *index, tenon_status *status);
int tenon_waitall(int count, tenon_request **requests, tenon_status *statuses);
int tenon_waitsome(int count, tenon_request **requests, int *done, int *indices, tenon_status *statuses);

int tenon_test(tenon_request **request, int *flag, tenon_status *status);
int tenon_testany(int count, tenon_request **requests, int *index, int *flag, tenon_status *status);
int tenon_testall(int count, tenon_request **requests, int *flag, tenon_status *statuses);
int tenon_testsome(int count, tenon_request **requests, int *done, int *indices, tenon_status *statuses);

/* As the test calls, but the requests stay as they are. */
int tenon_request_get_status(tenon_request *request, int *flag, tenon_status *status);
int tenon_request_get_status_any(int count, tenon_request **requests, int *index, int *flag,
                                 tenon_status *status);
int tenon_request_get_status_all(int count, tenon_request **requests, int *flag, tenon_status *statuses);
int tenon_request_get_status_some(int count, tenon_request **requests, int *done, int *indices,
                                  tenon_status *statuses);

int tenon_start(tenon_request **request);
int tenon_startall(int count, tenon_request **requests);
int tenon_cancel(tenon_request *request);

/* MPI_Request_free. */
int tenon_request_release(tenon_request **request);

/* The real types of a generalized request's callbacks. */
typedef int tenon_grequest_query(void *context, tenon_status *status);
typedef int tenon_grequest_free(void *context);
typedef int tenon_grequest_cancel(void *context, int complete);

int tenon_grequest_start(tenon_callback on_query, tenon_callback on_free, tenon_callback on_cancel,
                         tenon_request **request);
int tenon_grequest_complete(tenon_request *request);

/* Notes that the application has freed a request, if that is an incomplete generalized one. Its handle has to
 * stay valid for MPI_Grequest_complete. */
bool tenon_grequest_defer_free(tenon_request *request);
