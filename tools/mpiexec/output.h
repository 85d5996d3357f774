/* Forwards the ranks' output in whole lines. It has a thread of its own, so a reader that is slow holds back
 * the ranks but never the handling of failures and signals. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>

/* `broken` is called on the main loop, once, if mpiexec's own output can no longer be written. */
void output_open(void (*broken)(int error));

/* Creates the stream behind one rank's STDOUT_FILENO or STDERR_FILENO, and returns the end that the rank
 * writes to. On failure returns -1 and an allocated reason. */
int output_add_stream(int job_number, int job_size, int rank, int target, char **error);

/* Writes text and a newline to standard error, after all that the ranks have written so far. */
void output_note(const char *format, ...) TENON_PRINTF(1, 2);

/* Forwards what is left and then calls `finished` on the main loop. */
void output_close(void (*finished)(void *unused));
