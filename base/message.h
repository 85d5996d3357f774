/* Messages to the user. Each is one write to standard error that starts with "tenon: ". */
#pragma once

#include "base/compiler.h"

/* Something about this process. Names its rank, once that is known. */
void tenon_message(const char *format, ...) TENON_PRINTF(1, 2);

/* Something that every rank finds alike, such as a misspelt parameter: only rank 0 says it. */
void tenon_message_once(const char *format, ...) TENON_PRINTF(1, 2);

/* Ends the whole job with exit status 1. When several ranks do so, the launcher shows the first. */
_Noreturn void tenon_fatal(const char *format, ...) TENON_PRINTF(1, 2);
_Noreturn void tenon_fatal_with_status(int status, const char *format, ...) TENON_PRINTF(2, 3);

/* Shows `text` and ends the other ranks. If it returns, this process exits. */
typedef void tenon_abort_function(int status, const char *text);

/* Says which rank this process is, and how to end its job; -1 and NULL when it belongs to none. */
void tenon_message_set_job(int rank, tenon_abort_function *abort_job);
