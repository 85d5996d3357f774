/* Hints to the compiler, and arithmetic that C lacks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define tenon_likely(condition) __builtin_expect(!!(condition), 1)
#define tenon_unlikely(condition) __builtin_expect(!!(condition), 0)

#define TENON_COLD __attribute__((cold, noinline))
#define TENON_NOINLINE __attribute__((noinline))
#define TENON_ALWAYS_INLINE inline __attribute__((always_inline))
#define TENON_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* This model costs one instruction per access, where the default for libraries costs a call. */
#define TENON_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

enum { TENON_CACHE_LINE = 64 };

#define tenon_container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define tenon_array_length(array) (sizeof(array) / sizeof((array)[0]))

static inline int64_t tenon_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t tenon_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t tenon_round_up(int64_t value, int64_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* Adds an offset to a user's address, which may be null (MPI_BOTTOM) with the offset absolute. */
static inline char *tenon_address_add(const void *base, int64_t offset)
{
    return (char *)((uintptr_t)base + (uintptr_t)offset);
}
