/* Wraps a user's function with the trampoline that translates the core's arguments for it. */
#pragma once

#include "base/memory.h"
#include "core/object/call.h"

/* The context of a callback that has extra state. Without any, the context is the user's function itself. */
typedef struct closure {
    void *function;
    void *state;
} closure;

static inline tenon_callback wrap(void *trampoline, void *function)
{
    return (tenon_callback){.function = function ? trampoline : NULL, .context = function};
}

static inline tenon_callback wrap_with_state(void *trampoline, void *function, void *state)
{
    if (!function)
        return (tenon_callback){0};
    closure context = {function, state};
    return (tenon_callback){trampoline, tenon_duplicate(&context, sizeof context), tenon_free};
}
