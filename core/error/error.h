/* Errors. The code that detects one describes it and returns its class; only a binding raises it. */
#pragma once

#include "base/compiler.h"
#include "core/object/object.h"
#include "framework/constants.h"

/* Opaque outside core; see core/error/handler.h. */
typedef struct tenon_errhandler tenon_errhandler;

/* Records what went wrong in this thread's current call. The text names the cause but not the MPI procedure,
 * and has no final stop. */
void tenon_error_describe(int code, const char *format, ...) TENON_PRINTF(2, 3) TENON_COLD;

/* Use as `return tenon_error(TENON_ERR_ARG, "...", ...)`. It evaluates `code` twice, so that compilers and
 * analysers see the result. */
#define tenon_error(code, ...) (tenon_error_describe(code, __VA_ARGS__), (code))

/* Sends the error that this call is about to return to the handler of `object`: a communicator, window, file
 * or session, which may be destroyed meanwhile. Ignores NULL, and all but the first in one call. */
void tenon_error_blame(tenon_object *object) TENON_COLD;

/* The text recorded for `code` by this thread, or else the general text of that code. Never NULL. */
const char *tenon_error_text(int code);

/* The handler for TENON_ERRORS_ARE_FATAL, TENON_ERRORS_ABORT or TENON_ERRORS_RETURN. */
tenon_errhandler *tenon_errhandler_predefined(int handle);

/* Communicators, windows, files and sessions each hold one reference, in a field named `errhandler`.
 * Both functions accept NULL, which stands for TENON_ERRORS_ARE_FATAL; retain returns its argument. */
tenon_errhandler *tenon_errhandler_retain(tenon_errhandler *errhandler);
void tenon_errhandler_release(tenon_errhandler *errhandler);

/* Fails unless the handler can serve this kind of object. */
int tenon_errhandler_check(const tenon_errhandler *errhandler, tenon_kind kind);

/* The handler of MPI_FILE_NULL, which new files inherit. */
tenon_errhandler *tenon_errhandler_for_new_files(void);

void tenon_error_close(void);
