#include "core/object/call_private.h"

TENON_THREAD_LOCAL tenon_call tenon_this_call;
atomic_bool tenon_lock_in_use = true;
void (*tenon_lock_on_release)(void);

/* Adaptive, since it is held for less time than a sleep takes. */
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static bool always_in_use;

void tenon_lock_acquire(void)
{
    if (tenon_unlikely(tenon_this_call.keeps_lock))
        return;
    pthread_mutex_lock(&lock);
    tenon_this_call.holds_lock = true;
}

void tenon_lock_release_quietly(void)
{
    tenon_this_call.holds_lock = false;
    pthread_mutex_unlock(&lock);
}

void tenon_lock_release(void)
{
    if (tenon_unlikely(tenon_this_call.keeps_lock))
        return;
    if (tenon_unlikely(tenon_lock_on_release))
        tenon_lock_on_release();
    tenon_lock_release_quietly();
}

void tenon_lock_doze(pthread_cond_t *signal, int64_t deadline)
{
    struct timespec until = {.tv_sec = deadline / 1000000000, .tv_nsec = deadline % 1000000000};
    pthread_cond_clockwait(signal, &lock, CLOCK_MONOTONIC, &until);
}

void tenon_lock_use(bool in_use)
{
    in_use |= always_in_use;
    if (in_use && !tenon_this_call.holds_lock)
        tenon_lock_acquire();
    atomic_store_explicit(&tenon_lock_in_use, in_use, memory_order_relaxed);
}

void tenon_lock_use_always(void)
{
    always_in_use = true;
    tenon_lock_use(true);
}
