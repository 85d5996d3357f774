/* The descriptors behind a rank's output. */
#pragma once

#include <stdbool.h>

/* Creates a nonblocking end to read and an end for the rank to write. A terminal makes the rank's C library
 * write each line at once, so that progress shows and nothing is lost in a crash. Sets errno on failure. */
bool stream_ends_create(bool prefer_terminal, int ends[2]);

/* Creates the file that --output-filename asks for, and says whether the output is to be shown as well.
 * On failure returns -1 and an allocated reason. */
int stream_file_create(int job_number, int job_size, int rank, const char *name, bool *shown, char **error);
