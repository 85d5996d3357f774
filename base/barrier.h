/* A memory barrier that one process runs on behalf of all, so that their fast paths need none. */
#pragma once

#include <stdbool.h>

/* Makes this process subject to others' barriers, and returns whether it is. The first call is slow once
 * the process has threads. */
bool tenon_barrier_register(void);

/* Acts as a full fence in this thread, and at some instant in every thread of each registered process. */
void tenon_barrier_everywhere(void);
