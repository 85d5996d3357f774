/* A socket to a launcher that speaks PMI-1, whose messages are lines of NAME=VALUE words. Hydra passes one to
 * each rank, and so does Tenon's mpiexec, which knows a few more commands. Callers hold the library's lock.
 * Losing the launcher ends the process. */
#pragma once

#include "base/compiler.h"

enum { MCA_CHANNEL_LINE_LIMIT = 32768 };

/* Tenon's mpiexec sets this to the inode of the socket, which tells it from a launcher that runs inside. */
#define MCA_CHANNEL_INODE_VARIABLE "TENON_JOB_CHANNEL"

typedef struct mca_channel {
    int descriptor;
    bool is_tenon;
    bool barrier_passed; /* set when that reply arrives, which it may between a request and its answer */
} mca_channel;

/* The channel that PMI_FD names, or NULL. */
mca_channel *mca_channel_inherited(void);

void mca_channel_send(mca_channel *channel, const char *format, ...) TENON_PRINTF(2, 3);

/* Sends a request and returns the answer, which the caller frees. */
char *mca_channel_ask(mca_channel *channel, const char *format, ...) TENON_PRINTF(2, 3);

/* Reads the reply to a barrier, if it has come or `wait` is set. Returns `barrier_passed`. */
bool mca_channel_check_barrier(mca_channel *channel, bool wait);

/* Shows `text` and ends the job, through the inherited channel. */
void mca_channel_abort(int status, const char *text);

/* Asks Tenon's mpiexec for its PMIx server, and sets the variables that lead there. Returns NULL, or an
 * allocated reason. */
char *mca_channel_find_pmix(mca_channel *channel);

/* Returns the allocated value of a word of a line, or NULL. */
char *mca_channel_field(const char *line, const char *name);
int mca_channel_number(const char *line, const char *name, int otherwise);

/* Values cannot hold blanks, so bytes travel as hexadecimal digits. Both results are allocated and end with a
 * zero byte. Decoding returns NULL for bad digits; `bytes` may be NULL. */
char *mca_channel_encode(const void *value, size_t bytes);
char *mca_channel_decode(const char *digits, size_t *bytes);
