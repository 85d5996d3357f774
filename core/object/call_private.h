/* What the wait loop needs from the lock. */
#pragma once

#include "core/object/call.h"

#include <pthread.h>

/* If set, it runs under the lock whenever a thread is about to let go of it. */
extern void (*tenon_lock_on_release)(void);

/* Lets go of the lock without running that. */
void tenon_lock_release_quietly(void);

/* The same, until `signal` or a CLOCK_MONOTONIC deadline; then takes the lock again. */
void tenon_lock_doze(pthread_cond_t *signal, int64_t deadline);
