/* Entering and leaving the library, and calling back into the application.
 *
 * One lock guards everything. It is in use before initialisation, since some calls are always thread-safe,
 * and afterwards only under MPI_THREAD_MULTIPLE. */
#pragma once

#include "base/compiler.h"

#include <stdatomic.h>

typedef struct tenon_call {
    /* The MPI procedure that this thread entered last. */
    const char *name;
    bool holds_lock;
    /* The thread is in a tool's callback, whose calls neither take nor release the lock that it holds. */
    bool keeps_lock;
} tenon_call;

extern TENON_THREAD_LOCAL tenon_call tenon_this_call;
extern atomic_bool tenon_lock_in_use;

void tenon_lock_acquire(void);
void tenon_lock_release(void);

/* Turns the lock on or off. Call it from inside the library. */
void tenon_lock_use(bool in_use);

/* Turns it on for good, for a tool that calls from threads of its own. */
void tenon_lock_use_always(void);

static inline void tenon_call_enter(const char *name)
{
    tenon_this_call.name = name;
    if (tenon_unlikely(atomic_load_explicit(&tenon_lock_in_use, memory_order_relaxed)))
        tenon_lock_acquire();
}

static inline void tenon_call_leave(void)
{
    if (tenon_unlikely(tenon_this_call.holds_lock))
        tenon_lock_release();
}

/* Leaves the library for a user's callback or a slow system call. Pass the result to tenon_call_resume. */
static inline const char *tenon_call_suspend(void)
{
    tenon_call_leave();
    return tenon_this_call.name;
}

static inline void tenon_call_resume(const char *name)
{
    tenon_call_enter(name);
}

/* A user's function, as its binding wrapped it. Cast `function` to its real type, whose first parameter is
 * `context`. Whoever is given a callback owns it, and ends it with tenon_callback_destroy. */
typedef struct tenon_callback {
    void (*function)(void);
    void *context;
    void (*destructor)(void *context);
} tenon_callback;

static inline void tenon_callback_destroy(const tenon_callback *callback)
{
    if (callback->destructor)
        callback->destructor(callback->context);
}
